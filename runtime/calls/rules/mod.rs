//! Runs a record's rules on a call. An expression that fails denies it.

mod meter;
mod syntax;
mod values;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use cel::common::ast::{Expr, LiteralValue};
use cel::common::types::{CelBool, CelString, STRING_TYPE};
use cel::common::value::CowVal;
use cel::{Context, Env, ExecutionError, IdedExpr};
use serde_json::Value;
pub use syntax::parse;
pub use values::caller_schema;

use crate::app::Ruling;
use crate::contract::resolve::possible;
use crate::contract::{Contract, Rules, Schema};
use crate::{Caller, Problem, StartError};

/// The largest whole number that every client can hold.
const DEAREST: u64 = (1 << 53) - 1;

pub(crate) fn require_support(_: &Contract) -> Result<(), StartError> {
    Ok(())
}

/// One operation's rules. They are compiled when a call first needs them.
pub(crate) struct Rulebook {
    written: Rules,
    compiled: OnceLock<Result<Compiled, String>>,
}

struct Compiled {
    env: Arc<Env>,
    deny: Vec<IdedExpr>,
    hold: Option<IdedExpr>,
    price: Option<IdedExpr>,
}

impl Rulebook {
    pub fn new(written: &Rules) -> Self {
        Self {
            written: written.clone(),
            compiled: OnceLock::new(),
        }
    }

    /// `input` is valid by `schema`, and has its defaults.
    pub fn judge(
        &self,
        contract: &Contract,
        (schema, input): (&Schema, &Value),
        caller: &Caller,
    ) -> Result<Ruling, Problem> {
        let compiled = self
            .compiled
            .get_or_init(|| Compiled::new(&self.written))
            .as_ref();
        let compiled = compiled.map_err(|why| failed("a rule", why))?;
        let (definitions, caller) = (&contract.definitions, values::of_caller(caller));
        let mut context = Context::with_env(Arc::clone(&compiled.env));
        context.add_variable_as_val(
            "input",
            values::convert(input, &possible(vec![schema], definitions), definitions),
        );
        context.add_variable_as_val("caller", values::convert(&caller, &[], definitions));
        context.set_interrupt(&meter::turn);
        meter::reset();

        let holds = |(text, tree): (&String, &IdedExpr)| match run(text, tree, &context)? {
            cel::Value::Bool(it) => Ok(it),
            _ => Err(failed(text, "is neither true nor false")),
        };
        for (denial, tree) in self.written.deny.iter().zip(&compiled.deny) {
            if holds((&denial.condition, tree))? {
                return Err(Problem::forbidden(&denial.reason));
            }
        }
        let price = |(text, tree): (&String, &IdedExpr)| {
            let credits = match run(text, tree, &context)? {
                cel::Value::Int(it) => u64::try_from(it).ok(),
                cel::Value::UInt(it) => Some(it),
                _ => None,
            };
            credits
                .filter(|it| *it <= DEAREST)
                .ok_or_else(|| failed(text, "gives no whole number of credits from 0 up"))
        };
        Ok(Ruling {
            holds: self
                .written
                .hold
                .as_ref()
                .zip(compiled.hold.as_ref())
                .map(holds)
                .transpose()?,
            price: self
                .written
                .price
                .as_ref()
                .zip(compiled.price.as_ref())
                .map(price)
                .transpose()?,
        })
    }
}

/// CEL's own messages are left out, since they quote the input.
fn run(text: &str, tree: &IdedExpr, context: &Context) -> Result<cel::Value, Problem> {
    let why = match std::panic::catch_unwind(AssertUnwindSafe(|| context.resolve(tree))) {
        _ if meter::is_spent() => format!("takes more than {} steps", meter::MOST_STEPS),
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(ExecutionError::NoSuchKey(name))) if text.contains(name.as_str()) => {
            format!("reads `{name}`, which is absent")
        }
        _ => "fails".to_owned(),
    };
    Err(failed(text, &why))
}

fn failed(rule: &str, why: &str) -> Problem {
    tracing::warn!(rule, why, "a rule could not judge a call, which is denied");
    Problem::forbidden(format!(
        "The call is denied, since a rule can't judge it: `{rule}` {why}."
    ))
}

impl Compiled {
    fn new(written: &Rules) -> Result<Self, String> {
        let mut env = Env::stdlib();
        (env.add_extension(cel::extensions::strings)
            .and_then(|()| meter::declare(&mut env)))
        .map_err(|it| it.to_string())?;
        let mut compile = |text: &String| {
            let mut tree = parse(text)?;
            bind_patterns(&mut tree, &mut env)?;
            meter::install(&mut tree);
            Ok::<_, String>(tree)
        };
        Ok(Self {
            deny: written
                .deny
                .iter()
                .map(|it| compile(&it.condition))
                .collect::<Result<_, _>>()?,
            hold: written.hold.as_ref().map(&mut compile).transpose()?,
            price: written.price.as_ref().map(&mut compile).transpose()?,
            env: Arc::new(env),
        })
    }
}

/// Makes each `matches` a function of its own, whose pattern is compiled once.
fn bind_patterns(tree: &mut IdedExpr, env: &mut Env) -> Result<(), String> {
    syntax::parts(tree)
        .into_iter()
        .try_for_each(|it| bind_patterns(it, env))?;
    let Expr::Call(call) = &mut tree.expr else {
        return Ok(());
    };
    if call.func_name != "matches" {
        return Ok(());
    }
    let Some(Expr::Literal(LiteralValue::String(text))) = call.args.pop().map(|it| it.expr) else {
        return Err("has a pattern that is no literal".to_owned());
    };
    call.args.extend(call.target.take().map(|it| *it));
    call.func_name = format!("@matches{}", hex_of(text.inner()));
    if env.function(&call.func_name).is_some() {
        return Ok(());
    }
    let pattern = regex::Regex::new(text.inner()).map_err(|it| it.to_string())?;
    let declared = env.add_overload_with(
        &call.func_name,
        &call.func_name,
        vec![STRING_TYPE],
        move |operands| {
            let text = operands
                .first()
                .and_then(|it| it.downcast_ref::<CelString>());
            Ok(CowVal::owned(CelBool::from(
                text.is_some_and(|it| pattern.is_match(it.inner())),
            )))
        },
    );
    declared.map_err(|it| it.to_string())
}

/// A dot in a function's name would be read as a namespace.
fn hex_of(text: &str) -> String {
    text.bytes().map(|it| format!("{it:02x}")).collect()
}
