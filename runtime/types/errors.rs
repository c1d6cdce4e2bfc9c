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
                $(if problem.code() == $code
                    $(&& let Some($data) = $crate::generated::declared_data(&problem))?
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

/// A declared error by its code. The call path adds the status and the title from the contract.
pub fn declared(code: &str, data: Option<impl Serialize>) -> Problem {
    let problem = Problem::new(code, 0, code);
    match data.map(serde_json::to_value) {
        None => problem,
        Some(Ok(data)) => problem.with_data(data),
        Some(Err(error)) => Problem::internal(error),
    }
}

pub fn declared_data<T: DeserializeOwned>(problem: &Problem) -> Option<T> {
    T::deserialize(problem.data().unwrap_or(&serde_json::Value::Null)).ok()
}
