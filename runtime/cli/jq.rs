//! `--jq`: a filter in jq's language, run by jaq.

use std::panic::resume_unwind;
use std::thread;

use jaq_core::data::{DataT, HasLut};
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Lut, ValX, Vars, native};
use jaq_json::Val;
use serde::de::IgnoredAny;
use serde_json::Value;

const STACK_BYTES: usize = 128 << 20;

/// What scripts commonly use of jq, and jaq's library lacks. Its `tonumber` would print `09.50` as that.
const MORE: &str = r#"
def IN(all): . as $it | any(all; . == $it);
def _spelt_number: tonumber;
def tonumber: _spelt_number + 0;
def _cell(text): if . == null then "" elif isstring then text elif isarray or isobject then error("a cell can't be a list or an object") else tojson end;
def _row(text; $between): map(_cell(text)) | join($between);
def _swap($old; $new): split($old) | join($new);
def @csv: _row("\"" + _swap("\""; "\"\"") + "\""; ",");
def @tsv: _row(_swap("\\"; "\\\\") | _swap("\t"; "\\t") | _swap("\n"; "\\n") | _swap("\r"; "\\r"); "\t");
"#;

pub(super) struct Filter(jaq_core::Filter<Bounded>);

impl Filter {
    pub fn new(code: &str) -> Result<Self, String> {
        let definitions = jaq_core::defs()
            .chain(jaq_std::defs())
            .chain(jaq_json::defs());
        let definitions =
            definitions.chain(load::parse(MORE, |it| it.defs()).into_iter().flatten());
        let arena = Arena::default();
        let loaded = Loader::new(definitions).load(&arena, File { code, path: () });
        let modules = loaded.map_err(|errors| sentences(errors.iter().map(|it| unread(&it.1))))?;
        let functions = jaq_core::funs()
            .chain(jaq_std::funs())
            .chain(jaq_json::funs());
        // The variables hold the token.
        let functions = functions.filter(|(name, ..)| !["env", "fromjson"].contains(name));
        let functions = functions.chain([native::run::<Bounded>((
            "fromjson",
            native::v(0),
            |(_, text)| native::bome(from_json(&text).map_err(jaq_core::Error::str)),
        ))]);
        let compiled = Compiler::default().with_funs(functions).compile(modules);
        compiled.map(Self).map_err(|errors| {
            let all = errors.iter().flat_map(|it| &it.1);
            sentences(all.map(|(name, kind)| format!("there is no {} `{name}`", kind.as_str())))
        })
    }

    /// A line for each result: a string as it is, and anything else as JSON.
    pub fn apply(&self, value: &Value) -> Result<String, String> {
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let running = builder.spawn_scoped(scope, || self.lines(value));
            let ended = running.map_err(|it| it.to_string())?.join();
            ended.unwrap_or_else(|panic| match panic.is::<TooDeep>() {
                true => Err("it recurses too deeply".to_owned()),
                false => Err("it crashed".to_owned()),
            })
        })
    }

    fn lines(&self, value: &Value) -> Result<String, String> {
        let input = jaq_json::read::parse_single(value.to_string().as_bytes())
            .map_err(|it| it.to_string())?;
        let run = Run {
            lut: &self.0.lut,
            bottom: top_of_stack(),
        };
        let line = |result: ValX<Val>| match result {
            Ok(Val::TStr(text)) => Ok(format!("{}\n", String::from_utf8_lossy(&text))),
            // jaq also has infinities, byte strings, and keys that are no strings.
            Ok(other) => {
                let line = format!("{other}\n");
                let read = serde_json::from_str::<IgnoredAny>(&line);
                read.map_err(|_| format!("{other} is not JSON"))
                    .and(Ok(line))
            }
            Err(stop) => Err(stop
                .get_err()
                .map_or("it halts".to_owned(), |it| it.to_string())),
        };
        let context = Ctx::<Bounded>::new(run, Vars::new([]));
        self.0.id.run((context, input)).map(line).collect()
    }
}

/// jaq's parser has no limit on nesting, and the text may be a stranger's.
fn from_json(text: &Val) -> Result<Val, String> {
    let Val::TStr(bytes) = text else {
        return Err(format!("{text} is no string"));
    };
    let unread = |why: &dyn std::fmt::Display| format!("a text is not JSON: {why}");
    if bytes.iter().any(|it| b"[{".contains(it)) {
        serde_json::from_slice::<Value>(bytes).map_err(|it| unread(&it))?;
    }
    jaq_json::read::parse_single(bytes).map_err(|it| unread(&it))
}

/// Stops a filter before it overflows the stack, which would end the program and lose the output.
struct Bounded;

struct TooDeep;

#[derive(Clone)]
struct Run<'a> {
    lut: &'a Lut<Bounded>,
    bottom: usize,
}

impl DataT for Bounded {
    type V<'a> = Val;
    type Data<'a> = Run<'a>;
}

impl<'a> HasLut<'a, Bounded> for Run<'a> {
    /// jaq asks for it at each step.
    fn lut(&self) -> &'a Lut<Bounded> {
        if top_of_stack().abs_diff(self.bottom) > STACK_BYTES / 2 {
            resume_unwind(Box::new(TooDeep));
        }
        self.lut
    }
}

fn top_of_stack() -> usize {
    let here = 0u8;
    (&raw const here).addr()
}

fn unread(error: &load::Error<&str>) -> String {
    let expected = |what: &str, rest: &str| match rest {
        "" => format!("expected {what} at the end"),
        rest => format!("expected {what} at `{rest}`"),
    };
    match error {
        load::Error::Io(_) => "it can import nothing".to_owned(),
        load::Error::Lex(all) => {
            sentences(all.iter().map(|(what, at)| expected(what.as_str(), at)))
        }
        load::Error::Parse(all) => {
            sentences(all.iter().map(|(what, at)| expected(what.as_str(), at)))
        }
    }
}

fn sentences(all: impl Iterator<Item = String>) -> String {
    Vec::from_iter(all).join("; ")
}
