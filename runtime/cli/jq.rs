//! `--jq`: a filter in jq's language, run by jaq.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jaq_core::data::JustLut;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, ValX, Vars};
use jaq_json::Val;
use serde_json::Value;

/// What scripts commonly use of jq, and jaq's library lacks.
const MORE: &str = r#"
def IN(all): . as $it | any(all; . == $it);
def _row(text; $between): map(if . == null then "" elif isstring then text else tojson end) | join($between);
def _swap($old; $new): split($old) | join($new);
def @csv: _row("\"" + _swap("\""; "\"\"") + "\""; ",");
def @tsv: _row(_swap("\\"; "\\\\") | _swap("\t"; "\\t") | _swap("\n"; "\\n") | _swap("\r"; "\\r"); "\t");
"#;

pub(super) struct Filter(jaq_core::Filter<JustLut<Val>>);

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
        let functions = functions.filter(|(name, ..)| *name != "env");
        let compiled = Compiler::default().with_funs(functions).compile(modules);
        compiled.map(Self).map_err(|errors| {
            let all = errors.iter().flat_map(|it| &it.1);
            sentences(all.map(|(name, kind)| format!("there is no {} `{name}`", kind.as_str())))
        })
    }

    /// A line for each result: a string as it is, and anything else as JSON.
    pub fn apply(&self, value: &Value) -> Result<String, String> {
        let input = jaq_json::read::parse_single(value.to_string().as_bytes())
            .map_err(|it| it.to_string())?;
        let context = Ctx::<JustLut<Val>>::new(&self.0.lut, Vars::new([]));
        let line = |result: ValX<Val>| match result {
            Ok(Val::TStr(text)) => Ok(format!("{}\n", String::from_utf8_lossy(&text))),
            Ok(other) => Ok(format!("{other}\n")),
            Err(stop) => Err(stop
                .get_err()
                .map_or("it halts".to_owned(), |it| it.to_string())),
        };
        catch_unwind(AssertUnwindSafe(|| {
            self.0.id.run((context, input)).map(line).collect()
        }))
        .unwrap_or_else(|_| Err("it crashed".to_owned()))
    }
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
