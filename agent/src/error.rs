use std::fmt;

/// The mistakes that a caller may want to tell apart, with `anyhow::Error::downcast_ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The call needs something that has not been learned.
    NotLearned(String),
    InvalidGoal(String),
    /// What was learned or saved was for other skills, objects or observations.
    Mismatch(String),
    /// The work would not fit in memory.
    TooLarge(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::NotLearned(words)
        | Self::InvalidGoal(words)
        | Self::Mismatch(words)
        | Self::TooLarge(words)) = self;
        f.write_str(words)
    }
}

impl std::error::Error for Error {}
