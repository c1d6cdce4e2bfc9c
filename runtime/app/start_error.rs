//! Why a service will not start.

use std::fmt;

/// Why a service will not start, and what to do about it.
pub struct StartError(pub(crate) String);

#[cfg(not(all(feature = "postgres", feature = "temporal", feature = "webhooks")))]
impl StartError {
    pub(crate) fn without(feature: &str, service: &str) -> Self {
        Self(format!(
            "this server was built without the feature `{feature}`; in its Cargo.toml, add that to \
             the `features` of `{service}-api` under [dependencies]"
        ))
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, since `unwrap` and a `?` in `main` print this.
impl fmt::Debug for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for StartError {}

pub(crate) fn damaged(file: &str, cause: impl fmt::Display) -> StartError {
    StartError(format!("{file} is damaged ({cause}); run `opgen build`"))
}
