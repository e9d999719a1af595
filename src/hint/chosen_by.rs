//! How a call came to its database, which a next step must take into account.

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ChosenBy {
    /// The caller named it.
    Named,
    Variable(&'static str),
    /// `backend set`.
    Saved,
    Default,
}
