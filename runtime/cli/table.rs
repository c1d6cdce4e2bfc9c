//! A list as a table, for a person at a terminal.

use indexmap::IndexSet;
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::console::printable;

const GAP: &str = "  ";
/// The most that a cell takes, and the least that a last column is cut to.
const WIDEST: usize = 60;
const NARROWEST: usize = 16;
/// No terminal has room for more.
const MOST_COLUMNS: usize = 100;

/// `None` unless the output is a list of objects, or holds one as `items` or as its only member with parts.
///
/// `remedy` says how to see what does not fit.
pub(super) fn of(
    output: &Value,
    items: Option<&str>,
    width: usize,
    remedy: &str,
) -> Option<String> {
    let (list, beside) = list_in(output, items)?;
    let rows: Vec<_> = list.iter().map(Value::as_object).collect::<Option<_>>()?;
    let names = IndexSet::<&String>::from_iter(rows.iter().flat_map(|it| it.keys()));
    names.first()?;
    let (mut columns, mut room, mut is_cut) = (Vec::new(), width, false);
    for name in names.iter().take(MOST_COLUMNS) {
        let cells = rows
            .iter()
            .map(|row| row.get(*name).map(cell).unwrap_or_default());
        let cells = Vec::from_iter([printable(name, &[])].into_iter().chain(cells));
        let needed = cells.iter().map(|it| it.width()).max().unwrap_or_default();
        if !columns.is_empty() && room < needed.min(NARROWEST) {
            break;
        }
        let given = needed.min(WIDEST).min(room);
        is_cut |= given < needed;
        room = room.saturating_sub(given + GAP.len());
        columns.push((cells, given));
    }
    let mut text = String::new();
    for line in 0..=rows.len() {
        let cells = columns
            .iter()
            .map(|(cells, width)| fitted(&cells[line], *width));
        text.extend([Vec::from_iter(cells).join(GAP).trim_end(), "\n"]);
    }
    let beside = beside
        .iter()
        .map(|(name, it)| format!("{}: {}", printable(name, &[]), cell(it)));
    let mut notes = Vec::from_iter(beside);
    let left = names.len() - columns.len();
    let losses = [
        is_cut.then(|| "Long values are cut. ".to_owned()),
        (left > 0).then(|| format!("{left} of {} columns are left out. ", names.len())),
    ];
    let losses = String::from_iter(losses.into_iter().flatten());
    notes.extend((!losses.is_empty()).then(|| format!("{losses}{remedy}")));
    if !notes.is_empty() {
        text += &format!("\n{}\n", notes.join("\n"));
    }
    Some(text)
}

type Beside<'v> = Vec<(&'v String, &'v Value)>;

fn list_in<'v>(output: &'v Value, items: Option<&str>) -> Option<(&'v [Value], Beside<'v>)> {
    let members: &Map<_, _> = match output {
        Value::Array(list) => return Some((list, Vec::new())),
        other => other.as_object()?,
    };
    let (lists, mut beside): (Beside, Beside) = members.iter().partition(|(name, it)| {
        items.map_or(it.is_array() || it.is_object(), |items| *name == items)
    });
    beside.retain(|(_, it)| !it.is_null());
    // With more beside it, the output is one thing that has a list, and no list of things.
    let is_page = items.is_some() || (beside.len() <= 2 && !members.contains_key("id"));
    match lists[..] {
        [(_, list)] if is_page => Some((list.as_array()?, beside)),
        _ => None,
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text, &[]),
        other => printable(&other.to_string(), &[]),
    }
}

/// Cut or padded to this many columns of a terminal.
fn fitted(text: &str, width: usize) -> String {
    let mut fitted = text.to_owned();
    if text.width() > width {
        // A character's width may depend on the one before it, and many have none.
        let ends = text.char_indices().map(|it| it.0).take(4 * width);
        let end = ends.take_while(|end| text[..*end].width() < width).last();
        fitted = format!("{}…", &text[..end.unwrap_or_default()]);
    }
    let padding = " ".repeat(width.saturating_sub(fitted.width()));
    fitted + &padding
}
