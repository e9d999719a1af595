//! An array in PostgreSQL's text form.

use tokio_postgres::types::Type;

use super::sql_type::SqlType;

pub struct Array {
    text: String,
    delimiter: char,
}

impl Default for Array {
    fn default() -> Self {
        Self { text: "{".to_owned(), delimiter: ',' }
    }
}

impl Array {
    pub fn of(sql_type: &SqlType) -> Self {
        let delimiter = if sql_type.element() == Some(&Type::BOX) { ';' } else { ',' };
        Self { delimiter, ..Self::default() }
    }

    pub fn push(&mut self, element: Option<&str>) {
        let Some(element) = element else { return self.push_bare("NULL") };
        if !element.is_empty() && element.bytes().all(|byte| byte.is_ascii_digit()) {
            return self.push_bare(element);
        }
        self.push_bare("\"");
        let mut start = 0;
        for at in memchr::memchr2_iter(b'"', b'\\', element.as_bytes()) {
            self.text.extend([&element[start..at], "\\"]);
            start = at;
        }
        self.text.extend([&element[start..], "\""]);
    }

    /// For text that needs no quotes, such as an inner array.
    pub fn push_bare(&mut self, text: &str) {
        if self.text.len() > 1 {
            self.text.push(self.delimiter);
        }
        self.text.push_str(text);
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn finish(self) -> String {
        self.text + "}"
    }
}
