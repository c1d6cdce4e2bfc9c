//! Between an operation's enum of errors and a problem.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Problem;

/// Implements the conversions of a generated enum of errors, whose last variant is `Other`.
#[doc(hidden)]
#[macro_export]
macro_rules! errors {
    (@data) => { ::std::option::Option::None::<()> };
    (@data $data:ident) => { ::std::option::Option::Some($data) };
    ($name:ident { $($variant:ident $(($data:ident))? = $code:literal,)+ }) => {
        impl $crate::generated::OperationError for $name {
            fn into_problem(self) -> $crate::Problem {
                match self {
                    $(Self::$variant $(($data))? => {
                        $crate::generated::declared($code, $crate::errors!(@data $($data)?))
                    })+
                    Self::Other(problem) => problem,
                }
            }

            fn from_problem(problem: $crate::Problem) -> Self {
                $(if problem.is($code)
                    $(&& let Some($data) = $crate::generated::ErrorData::of(&problem))?
                {
                    return Self::$variant $(($data))?;
                })+
                Self::Other(problem)
            }
        }

        impl ::std::convert::From<$crate::Problem> for $name {
            fn from(problem: $crate::Problem) -> Self {
                Self::Other(problem)
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                match self {
                    $(Self::$variant { .. } => f.write_str($code),)+
                    Self::Other(problem) => ::std::fmt::Display::fmt(problem, f),
                }
            }
        }

        impl ::std::error::Error for $name {}
    };
}

/// The data of an error that `covers` several statuses, and the one that it has.
#[derive(Clone, Debug, PartialEq)]
pub struct WithStatus<T> {
    pub status: u16,
    pub data: T,
}

/// What a variant of an enum of errors holds.
pub trait ErrorData: Sized {
    fn add_to(self, problem: Problem) -> Problem;
    fn of(problem: &Problem) -> Option<Self>;
}

impl<T: Serialize + DeserializeOwned> ErrorData for T {
    fn add_to(self, problem: Problem) -> Problem {
        serde_json::to_value(self).map_or_else(Problem::internal, |data| problem.with_data(data))
    }

    fn of(problem: &Problem) -> Option<Self> {
        T::deserialize(problem.data().unwrap_or(&serde_json::Value::Null)).ok()
    }
}

impl<T: Serialize + DeserializeOwned> ErrorData for WithStatus<T> {
    fn add_to(self, mut problem: Problem) -> Problem {
        problem.0.status = self.status;
        self.data.add_to(problem)
    }

    fn of(problem: &Problem) -> Option<Self> {
        Some(Self {
            status: problem.status(),
            data: T::of(problem)?,
        })
    }
}

/// A declared error by its code. The call path adds the status and the title from the contract.
pub fn declared(code: &str, data: Option<impl ErrorData>) -> Problem {
    data.into_iter()
        .fold(Problem::new(code, 0, code), |problem, data| {
            data.add_to(problem)
        })
}
