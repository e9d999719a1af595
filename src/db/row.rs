//! A row of one of our own queries.

use std::sync::Arc;

use bytes::Bytes;
use tokio_postgres::types::{FromSql, Type};

use super::wire::Field;
use crate::error::{Error, ErrorCode, Result};

pub struct Row {
    fields: Arc<[Field]>,
    cells: Vec<Option<Bytes>>,
}

impl Row {
    pub(super) fn new(fields: Arc<[Field]>, cells: Vec<Option<Bytes>>) -> Self {
        Self { fields, cells }
    }

    pub fn get<'a, T: FromSql<'a>>(&'a self, name: &str) -> Result<T> {
        self.at(self.fields.iter().position(|field| field.name == name).unwrap_or(usize::MAX))
    }

    pub fn at<'a, T: FromSql<'a>>(&'a self, at: usize) -> Result<T> {
        let unexpected = |what: String| {
            Error::new(ErrorCode::Failed, format!("cannot read the server's answer: {what}"))
        };
        let (field, cell) = (self.fields.get(at).zip(self.cells.get(at)))
            .ok_or_else(|| unexpected("a column is missing".into()))?;
        let kind = Type::from_oid(field.type_oid).filter(T::accepts);
        let kind = kind.ok_or_else(|| unexpected(format!("{} has another type", field.name)))?;
        T::from_sql_nullable(&kind, cell.as_deref())
            .map_err(|cause| unexpected(format!("{}: {cause}", field.name)))
    }
}
