//! The two logins of the local database.

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Role {
    Owner,
    Reader,
}

impl Role {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Owner => "ctxd",
            Self::Reader => "ctxd_reader",
        }
    }
}
