//! `doctor`'s findings, and where a choice of database came from.

use std::fmt;

use serde::{Serialize, Serializer};

use super::Voice;
use crate::call::doctor::{Diagnosis, Level, Message};
use crate::hint::ChosenBy;
use crate::text::one_line;

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, finding) in self.findings.iter().enumerate() {
            let level = match finding.level {
                Level::Ok => "ok",
                Level::Warn => "warn",
                Level::Fail => "FAIL",
            };
            let separator = if index == 0 { "" } else { "\n" };
            write!(
                f,
                "{separator}{level:<4} {:<8} {}",
                finding.check,
                one_line(&finding.message.to_string())
            )?;
            if let Some(fix) = &finding.fix {
                write!(f, "\n     fix: {}", fix.text(Voice::Flags).replace('\n', "\n       "))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::StaleStandby(stale) => f.write_str(&stale.caution()),
        }
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for ChosenBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named => "-d",
            Self::Variable(name) => name,
            Self::Saved => "backend set",
            Self::Default => "default",
        })
    }
}

impl Serialize for ChosenBy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
