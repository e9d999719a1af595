//! The flags that the commands which run SQL share.

use bytesize::ByteSize;

use super::time_limit::TimeLimit;
use crate::call::Query;
use crate::query::Checking;

#[derive(clap::Args)]
pub struct Limits {
    #[command(flatten)]
    pub time: TimeLimit,
    /// Refuse a larger result; 0 lifts the limit [default: 10GB]
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<ByteSize>,
    /// Read a plain scan of one table over N connections, under one snapshot
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=32))]
    jobs: u8,
    /// Do not check results for what makes them wrong
    #[arg(long)]
    no_checks: bool,
    /// With `all`, run every check however long it takes
    #[arg(long, value_name = "WHICH", value_parser = ["all"], conflicts_with = "no_checks")]
    checks: Option<String>,
    /// Keep stored values out of hints and cautions
    #[arg(long)]
    no_values: bool,
}

impl Limits {
    pub fn apply(&self, mut query: Query) -> Query {
        query.output.max_bytes = self.max_bytes.map_or(query.output.max_bytes, |size| size.0);
        let checks = match self.checks {
            _ if self.no_checks => Checking::Off,
            Some(_) => Checking::All,
            None => Checking::InTime,
        };
        Query { jobs: self.jobs.into(), checks, values: !self.no_values, ..query }
    }
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
