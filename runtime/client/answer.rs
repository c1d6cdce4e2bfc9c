//! What a response, or the lack of one, means.

use std::error::Error;

use http::Response;
use serde::Deserialize;
use serde_json::Value;

use crate::Problem;
use crate::contract::Effect;
use crate::contract::problem::Kind;

pub(crate) struct Answer {
    pub result: Result<Value, Problem>,
    pub receipt: Option<Receipt>,
}

/// The line that the CLI prints about a receipt.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub receipt_id: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        Self {
            result: Err(problem),
            receipt: None,
        }
    }
}

impl Answer {
    /// Any 2xx is success, and its body is not validated.
    pub fn read(response: &Response<Vec<u8>>, effect: Effect) -> Self {
        let text = String::from_utf8_lossy(response.body());
        let text = text.trim_start_matches('\u{feff}');
        let body = (!text.trim().is_empty())
            .then(|| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text)));
        Self {
            result: match response.status().is_success() {
                true => Ok(body.unwrap_or_default()),
                false => Err(problem(response, body, effect)),
            },
            receipt: header(response, "receipt-id").map(|id| Receipt {
                receipt_id: id.to_owned(),
                replayed: header(response, "idempotent-replayed") == Some("true"),
            }),
        }
    }
}

fn header<'r>(response: &'r Response<Vec<u8>>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// The server's own problem, or one by the status of a foreign error, with its body in `data`.
fn problem(response: &Response<Vec<u8>>, body: Option<Value>, effect: Effect) -> Problem {
    if let Some(Ok(own)) = body.as_ref().map(Problem::deserialize)
        && own.0.uri == Problem::new(own.code(), 0, "").0.uri
    {
        return own;
    }
    let status = response.status();
    let mut problem = Problem::from(Kind::of_status(status.as_u16(), effect));
    let detail = match header(response, "location").filter(|_| status.is_redirection()) {
        Some(to) => format!("The server answered {status}; the redirect to {to} is not followed"),
        None => format!("The server answered {status}"),
    };
    problem.0.status = status.as_u16();
    problem.0.detail = Some(detail);
    problem.0.data = body;
    problem
}

/// The problem of an exchange that gave no whole response.
pub(super) fn broken(error: reqwest::Error, base_url: &str, effect: Effect) -> Problem {
    // The URL's query may hold an input that must not be logged.
    let error = error.without_url();
    let cause = root_cause(&error);
    if error.is_builder() {
        return Kind::TooLarge.because(format!("The input does not fit in a URL: {cause}"));
    }
    if error.is_connect() {
        return Problem::unavailable(format!("{base_url} was not reached: {cause}"));
    }
    let kind = match effect {
        Effect::Read => Kind::Unavailable,
        Effect::Mutation => Kind::OutcomeUnknown,
    };
    kind.because(format!(
        "The call was sent to {base_url}, but no answer came: {cause}"
    ))
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.last().unwrap_or(error).to_string()
}

/// The embedded output of the compiler can't be read.
pub(crate) fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::internal(format!(
        "The generated files are damaged ({cause}); run `opgen build`"
    ))
}
