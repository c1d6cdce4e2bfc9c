//! How generated code names the contract, an operation and its types.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::Problem;

/// Counts the changes to what generated code uses of the runtime.
pub const INTERFACE: u32 = 6;

/// Stops the build of generated code that was written for another [`INTERFACE`].
#[doc(hidden)]
#[macro_export]
macro_rules! must_match {
    ($interface:literal) => {
        const _: () = assert!(
            $crate::generated::INTERFACE == $interface,
            "this code was generated for another version of the runtime; in opgen.yaml, point \
             `runtimeSource` at the version of opgen that you run, then run `opgen build`"
        );
    };
}

/// The compiler's output, as the generated crate embeds it.
pub type Documents = Output<&'static str, &'static [(&'static str, &'static str)]>;

#[derive(Clone, Copy, Debug)]
pub struct Output<Text, Files> {
    /// `contract.json`
    pub contract: Text,
    /// `mcp.json`
    pub tools: Text,
    /// `openapi.json`
    pub openapi: Text,
    /// `llms.txt`, if `emit` asks for it
    pub llms_txt: Option<Text>,
    /// The files in `console/` with their paths, or none.
    pub console: Files,
    /// What an outsider gets in place of the first four, if any operation is internal.
    pub public: Option<Listing<Text>>,
}

/// The documents that name operations.
#[derive(Clone, Copy, Debug)]
pub struct Listing<Text> {
    pub contract: Text,
    pub tools: Text,
    pub openapi: Text,
    pub llms_txt: Option<Text>,
}

/// As a server holds them, which may have been compiled a moment ago.
pub type OwnedDocuments = Output<Cow<'static, str>, Vec<(String, Cow<'static, str>)>>;

impl Documents {
    /// A client reads no others.
    pub fn of_client(contract: &'static str, tools: &'static str, openapi: &'static str) -> Self {
        Self {
            contract,
            tools,
            openapi,
            llms_txt: None,
            console: &[],
            public: None,
        }
    }
}

impl OwnedDocuments {
    pub(crate) fn complete(&self) -> Listing<&Cow<'static, str>> {
        Listing {
            contract: &self.contract,
            tools: &self.tools,
            openapi: &self.openapi,
            llms_txt: self.llms_txt.as_ref(),
        }
    }

    pub(crate) fn for_outsiders(&self) -> Listing<&Cow<'static, str>> {
        self.public.as_ref().map_or(self.complete(), |it| Listing {
            contract: &it.contract,
            tools: &it.tools,
            openapi: &it.openapi,
            llms_txt: it.llms_txt.as_ref(),
        })
    }

    /// For a client, if a generated crate holds them.
    pub(crate) fn embedded(&self) -> Option<Documents> {
        use Cow::Borrowed;
        match (&self.contract, &self.tools, &self.openapi) {
            (Borrowed(a), Borrowed(b), Borrowed(c)) => Some(Documents::of_client(a, b, c)),
            _ => None,
        }
    }
}

impl From<Documents> for OwnedDocuments {
    fn from(it: Documents) -> Self {
        let file = |(path, text): &(&str, &'static str)| ((*path).to_owned(), (*text).into());
        Self {
            contract: it.contract.into(),
            tools: it.tools.into(),
            openapi: it.openapi.into(),
            llms_txt: it.llms_txt.map(Into::into),
            console: it.console.iter().map(file).collect(),
            public: it.public.map(|it| Listing {
                contract: it.contract.into(),
                tools: it.tools.into(),
                openapi: it.openapi.into(),
                llms_txt: it.llms_txt.map(Into::into),
            }),
        }
    }
}

/// An operation's id, with its input, output and error types.
pub struct Operation<I, O, E> {
    pub id: &'static str,
    types: PhantomData<fn(I) -> Result<O, E>>,
}

impl<I, O, E> Operation<I, O, E> {
    pub const fn new(id: &'static str) -> Self {
        Self {
            id,
            types: PhantomData,
        }
    }
}

/// The input of an operation that has no fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct NoInput {}

/// An operation's error type: [`Problem`] itself, or an enum of declared errors around it.
pub trait OperationError: Sized + Send + 'static {
    /// A declared error comes out with only its code and data; the contract has the rest.
    fn into_problem(self) -> Problem;
    fn from_problem(problem: Problem) -> Self;
}

impl OperationError for Problem {
    fn into_problem(self) -> Problem {
        self
    }

    fn from_problem(problem: Problem) -> Self {
        problem
    }
}

/// The view of a durable call, whose result will be an `O` or an `E`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound = "")]
#[non_exhaustive]
pub struct Task<O = serde_json::Value, E = Problem> {
    pub id: String,
    pub status: TaskStatus,
    pub done: bool,
    pub needs_person: bool,
    pub poll_after_ms: u64,
    #[serde(skip)]
    result: PhantomData<fn() -> Result<O, E>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskStatus {
    Queued,
    Running,
    AwaitingApproval,
    Succeeded,
    Failed,
    Cancelled,
}

/// How far a running call has come, as its handler has last said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub text: String,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let total = self.total.map(|it| format!(" of {it}")).unwrap_or_default();
        let colon = if self.text.is_empty() { "" } else { ": " };
        write!(f, "{}{total}{colon}{}", self.done, self.text)
    }
}
