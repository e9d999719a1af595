//! The caution for a standby that is behind.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::db::{Lag, StaleStandby};
use crate::text::age;

impl StaleStandby {
    pub(crate) const CODE: &str = "stale_standby";

    /// As a line of a result's text.
    pub(crate) fn caution(&self) -> String {
        format!("caution {}: {self}", Self::CODE)
    }
}

impl Display for StaleStandby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            Lag::Paused => "replay on this standby is paused",
            Lag::NotStreaming => "this standby is not streaming from its primary",
            Lag::Behind => "this standby is behind what it has received",
        };
        let ago = age(self.age.as_secs());
        let since = match &self.last_commit {
            Some(time) => format!("its last commit is from {time} ({ago})"),
            None => format!("it has replayed no commit since it started {ago}"),
        };
        write!(f, "{cause}; {since}, and any later change is missing")
    }
}

impl Serialize for StaleStandby {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({ "code": Self::CODE, "message": self.to_string() }).serialize(serializer)
    }
}
