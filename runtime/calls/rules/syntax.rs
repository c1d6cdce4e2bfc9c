//! A rule's text as a tree, for the compiler that checks it and the server that runs it.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};
use cel::parser::PrattParser;

const MOST_CHARACTERS: usize = 2000;
/// Each level takes stack when it is run.
const DEEPEST: usize = 24;

/// The error says what is wrong, as the end of a sentence about the expression.
pub fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.chars().count() > MOST_CHARACTERS {
        return Err(format!("is longer than {MOST_CHARACTERS} characters"));
    }
    let parser = PrattParser::new()
        .max_recursion_depth(2 * DEEPEST as u16)
        .enable_optional_syntax(true);
    let mut tree = parser
        .parse(text)
        .map_err(|found| match found.errors.first() {
            Some(first) => format!(
                "is not CEL: {}, at character {} of its line {}",
                first.msg.trim_start_matches("Syntax error: "),
                first.pos.1,
                first.pos.0
            ),
            None => "is not CEL".to_owned(),
        })?;
    match exceeds(&mut tree, DEEPEST) {
        true => Err(format!("nests deeper than {DEEPEST} levels")),
        false => Ok(tree),
    }
}

fn exceeds(tree: &mut IdedExpr, levels: usize) -> bool {
    levels == 0 || parts(tree).into_iter().any(|it| exceeds(it, levels - 1))
}

/// The expressions directly inside one.
pub(super) fn parts(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut tree.expr {
        Expr::Call(call) => call
            .target
            .as_deref_mut()
            .into_iter()
            .chain(&mut call.args)
            .collect(),
        Expr::Comprehension(it) => vec![
            &mut it.iter_range,
            &mut it.accu_init,
            &mut it.loop_cond,
            &mut it.loop_step,
            &mut it.result,
        ],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map
            .entries
            .iter_mut()
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(it) => vec![&mut it.key, &mut it.value],
                EntryExpr::StructField(it) => vec![&mut it.value],
            })
            .collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}
