//! Takes a tool's arguments out of a message before rmcp reads it.
//!
//! rmcp would build them several times over before anyone knows who is calling, and would round
//! their numbers.

use std::sync::Arc;

use rmcp::ErrorData;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::Problem;
use crate::json::LONGEST_TEXT;
use crate::wire::{MostValues, is_too_deep};

/// What a message may hold besides an operation's input.
pub(super) const AROUND_THE_INPUT: MostValues = MostValues(20_000);
/// The one member of the arguments that rmcp gets from [`relay`]: the true ones, as text.
const WRAPPED: &str = "dev.opgen/arguments";

/// A tool's arguments as their JSON text.
#[derive(Clone)]
pub(crate) struct Arguments(Arc<str>);

impl Arguments {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    /// From what rmcp has read.
    pub(super) fn from_read(read: Map<String, Value>) -> Self {
        match read.get(WRAPPED).and_then(Value::as_str) {
            Some(text) => Self::new(text),
            None => Self::new(&Value::from(read).to_string()),
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Its numbers are yet to be settled.
    pub fn parse(self, most: MostValues) -> Result<Map<String, Value>, Problem> {
        match most.parse(&self.0, "the input")? {
            Value::Object(members) => Ok(members),
            _ => Err(Problem::invalid_input("", "must be an object")),
        }
    }

    /// These arguments with the object under their own `arguments` emptied, and that object.
    pub(super) fn split(self) -> Result<(Self, Self), Problem> {
        let holder = serde_json::from_str::<Holder>(&self.0);
        let holder =
            holder.map_err(|_| Problem::invalid_input("/arguments", "must be given once"))?;
        Ok(match holder.arguments.and_then(|it| Cut::at(&self.0, it)) {
            Some(cut) => (Self::new(&cut.with("{}")), Self::new(cut.inner)),
            None => (self, Self::new("{}")),
        })
    }
}

#[derive(Deserialize)]
struct Outline<'t> {
    #[serde(borrow)]
    id: Option<&'t RawValue>,
    #[serde(borrow)]
    method: Option<&'t RawValue>,
    #[serde(borrow)]
    params: Option<&'t RawValue>,
}

#[derive(Deserialize)]
struct Holder<'t> {
    #[serde(borrow)]
    arguments: Option<&'t RawValue>,
}

/// A text around one object in it.
pub(crate) struct Cut<'t> {
    before: &'t str,
    pub inner: &'t str,
    after: &'t str,
}

impl<'t> Cut<'t> {
    /// `part` was borrowed from `text`.
    fn at(text: &'t str, part: &'t RawValue) -> Option<Self> {
        let inner = Some(part.get()).filter(|it| it.starts_with('{'))?;
        let start = inner.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
        Some(Self {
            before: text.get(..start)?,
            inner,
            after: text.get(start + inner.len()..)?,
        })
    }

    pub fn with(&self, replacement: &str) -> String {
        [self.before, replacement, self.after].concat()
    }
}

/// Finds the arguments of a message, if it has any, and refuses it if the rest is not small.
pub(crate) fn cut(message: &[u8]) -> Result<Option<Cut<'_>>, ErrorData> {
    let malformed =
        |why: &dyn std::fmt::Display| ErrorData::parse_error(format!("Parse error: {why}"), None);
    let invalid = |why: &str| ErrorData::invalid_request(format!("Invalid request: {why}"), None);
    let text = str::from_utf8(message).map_err(|it| malformed(&it))?;
    let text = text.trim_start_matches('\u{feff}');
    if is_too_deep(text) {
        return Err(malformed(&"the message is nested too deeply"));
    }
    let Ok(Outline { id, method, params }) = serde_json::from_str(text) else {
        serde_json::from_str::<IgnoredAny>(text).map_err(|it| malformed(&it))?;
        return Err(invalid("a message is one object, with each member once"));
    };
    // An answer repeats these.
    if [id, method]
        .iter()
        .flatten()
        .any(|it| it.get().len() > LONGEST_TEXT)
    {
        return Err(invalid("the id or the method is too long"));
    }
    let params = params.map(RawValue::get).filter(|it| it.starts_with('{'));
    let holder = params.map(serde_json::from_str::<Holder>).transpose();
    let holder = holder.map_err(|_| invalid("the arguments are given twice"))?;
    let cut = holder.and_then(|it| Cut::at(text, it.arguments?));
    let rest = cut.as_ref().map(|it| it.with("{}"));
    let small = AROUND_THE_INPUT.check(rest.as_deref().unwrap_or(text));
    small.map_err(|_| invalid("the message holds too many values besides a tool's arguments"))?;
    Ok(cut)
}

/// Passes lines on with their arguments wrapped. One of over `longest` bytes is rmcp's to refuse.
pub(super) async fn relay(
    from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    longest: usize,
) -> std::io::Result<()> {
    let (mut from, mut overlong) = (BufReader::new(from), false);
    loop {
        let mut line = Vec::new();
        let mut limited = (&mut from).take((longest as u64).saturating_add(1));
        if limited.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let ends = line.ends_with(b"\n");
        if ends && !overlong {
            line = match cut(&line) {
                Ok(Some(cut)) => cut.with(&json!({WRAPPED: cut.inner}).to_string()).into(),
                Ok(None) => line,
                // rmcp answers nothing to what is no JSON, and `Invalid request` to this.
                Err(error) if error.code == rmcp::model::ErrorCode::PARSE_ERROR => continue,
                Err(_) => b"{}\n".into(),
            };
        }
        overlong = !ends;
        to.write_all(&line).await?;
    }
}
