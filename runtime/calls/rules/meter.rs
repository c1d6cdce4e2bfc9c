//! Bounds what the rules of one call may cost. It counts steps and not time, so load changes no verdict.
//!
//! CEL's own limit is on turns of a loop, and one turn can compare two whole inputs. So each
//! operand is passed through a function that charges for its size.

use std::cell::Cell;

use cel::common::ast::{CallExpr, Expr, operators};
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError, IdedExpr};

use super::syntax::parts;

pub(super) const MOST_STEPS: usize = 1_000_000;
const STEPS_A_TURN: usize = 10;
const BYTES_A_STEP: usize = 16;

/// No rule can spell these names.
const WEIGH: &str = "@weigh";
const GLANCE: &str = "@glance";

thread_local! {
    /// CEL's functions get no state, and an evaluation never leaves its thread.
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn reset() {
    SPENT.set(0);
}

pub(super) fn is_spent() -> bool {
    SPENT.get() > MOST_STEPS
}

/// Charges for a turn of a loop, and says whether to stop.
pub(super) fn turn() -> bool {
    !spend(STEPS_A_TURN)
}

fn spend(steps: usize) -> bool {
    SPENT.set(SPENT.get().saturating_add(steps));
    !is_spent()
}

/// For a value without what it holds.
fn glance(value: &dyn Val) -> bool {
    let text = value.downcast_ref::<CelString>().map(|it| it.inner().len());
    let bytes = text.or_else(|| Some(value.downcast_ref::<CelBytes>()?.inner().len()));
    spend(1 + bytes.unwrap_or(0) / BYTES_A_STEP)
}

fn weigh(value: &dyn Val) -> bool {
    let (list, map) = (
        value.downcast_ref::<CelList>(),
        value.downcast_ref::<CelMap>(),
    );
    let optional = value
        .downcast_ref::<CelOptional>()
        .and_then(CelOptional::option);
    glance(value)
        && list.is_none_or(|it| it.inner().iter().all(|item| weigh(&**item)))
        && map.is_none_or(|it| {
            it.inner()
                .iter()
                .all(|(key, member)| glance(key.inner()) && weigh(&**member))
        })
        && optional.is_none_or(weigh)
}

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    for (name, is_deep) in [(WEIGH, true), (GLANCE, false)] {
        env.add_overload_with(name, name, vec![DYN_TYPE], move |mut operands| {
            let is_paid = |it: &CowVal| {
                if is_deep {
                    weigh(it.as_ref())
                } else {
                    glance(it.as_ref())
                }
            };
            operands
                .pop()
                .filter(is_paid)
                .ok_or(ExecutionError::Interrupted)
        })?;
    }
    Ok(())
}

/// Has each value charged for where it is compared, copied or searched.
pub(super) fn install(tree: &mut IdedExpr) {
    // The function to charge with, and how many of the first parts are only passed on.
    let (charge, free) = match &tree.expr {
        Expr::Call(call) => match call.func_name.as_str() {
            operators::LOGICAL_AND
            | operators::LOGICAL_OR
            | operators::LOGICAL_NOT
            | operators::CONDITIONAL
            | operators::NOT_STRICTLY_FALSE => (WEIGH, usize::MAX),
            operators::INDEX => (WEIGH, 1),
            "size" => (GLANCE, 0),
            // CEL builds the result of `map` in place only while this step has its usual shape.
            _ if call.args.first().is_some_and(
                |it| matches!(&it.expr, Expr::Ident(name) if name.starts_with('@')),
            ) =>
            {
                (WEIGH, usize::MAX)
            }
            _ => (WEIGH, 0),
        },
        Expr::Select(_) => (WEIGH, usize::MAX),
        _ => (WEIGH, 0),
    };
    let charged = if matches!(tree.expr, Expr::Comprehension(_)) {
        0..1
    } else {
        free..usize::MAX
    };
    for (position, part) in parts(tree).into_iter().enumerate() {
        install(part);
        if charged.contains(&position) && !matches!(&part.expr, Expr::Literal(_)) {
            let args = vec![std::mem::take(part)];
            part.expr = Expr::Call(CallExpr {
                func_name: charge.to_owned(),
                target: None,
                args,
            });
        }
    }
}
