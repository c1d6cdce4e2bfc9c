//! The application's word on a call whose handler did not say how it ended.

/// What came of a call, as its recovery or the operator has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recovery<Output> {
    /// It succeeded. It is charged, and a repeat gets this output.
    Happened(Output),
    /// It succeeded, and its output was a `secret` that nobody has kept. A repeat gets
    /// `already_delivered`.
    SecretLost,
    /// It has had no effect, and never will. Its key and its price are free again.
    Never,
    /// It stays `outcome_unknown`, until the operator settles it.
    Unknown,
}

impl<Output> Recovery<Output> {
    /// Makes another output of the one that happened.
    pub fn try_map<T, E>(
        self,
        make: impl FnOnce(Output) -> Result<T, E>,
    ) -> Result<Recovery<T>, E> {
        Ok(match self {
            Self::Happened(output) => Recovery::Happened(make(output)?),
            Self::SecretLost => Recovery::SecretLost,
            Self::Never => Recovery::Never,
            Self::Unknown => Recovery::Unknown,
        })
    }
}
