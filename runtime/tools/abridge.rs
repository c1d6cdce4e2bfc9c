//! Keeps a tool's result within a size, since all of it goes into a model's context.

use std::io;

use serde_json::{Map, Value, json};

pub(crate) const USUAL_RESULT_BYTES: usize = 64 << 10;
/// What the note around a part takes, at most.
const NOTE_BYTES: usize = 400;
pub(crate) const LEAST_RESULT_BYTES: usize = 1 << 10;

/// The value if its JSON has at most `most` bytes, or else a part of it that says so.
pub(super) fn within(value: Value, most: usize) -> Value {
    if size(&value, most) <= most {
        return value;
    }
    let note = json!({
        "bytes": size(&value, usize::MAX),
        "limit": most,
        "advice": "The answer is too large to show. In `partial`, lists and texts are cut short and members may be missing. \
            For the rest of a read, ask for less: a page, a limit or a filter. Do not repeat a mutation for it.",
    });
    json!({"truncated": note, "partial": part(value, most.saturating_sub(NOTE_BYTES))})
}

/// The length of its JSON, counted only a little past `most`.
fn size(value: &(impl serde::Serialize + ?Sized), most: usize) -> usize {
    struct Counter(usize, usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            (self.0 <= self.1)
                .then_some(bytes.len())
                .ok_or(io::ErrorKind::Other.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0, most);
    let _stopped_early = serde_json::to_writer(&mut counter, value);
    counter.0
}

/// As much of it as `room` bytes hold: a text's start, a list's first items, an object's small members.
fn part(value: Value, room: usize) -> Option<Value> {
    if size(&value, room) <= room {
        return Some(value);
    }
    let mut left = room.checked_sub(8)?;
    match value {
        Value::String(text) => {
            let fits = |it: &char| {
                left.checked_sub(size(it, usize::MAX) - 2)
                    .inspect(|rest| left = *rest)
                    .is_some()
            };
            Some(String::from_iter(text.chars().take_while(fits).chain(['…'])).into())
        }
        Value::Array(items) => {
            let mut kept = Vec::new();
            for item in items {
                match left.checked_sub(size(&item, left) + 1) {
                    Some(rest) => left = rest,
                    None if kept.is_empty() => {
                        return Some(Vec::from_iter(part(item, left)).into());
                    }
                    None => break,
                }
                kept.push(item);
            }
            Some(kept.into())
        }
        Value::Object(members) => {
            let mut members = Vec::from_iter(members.into_iter().enumerate());
            members.sort_by_cached_key(|(_, (_, member))| size(member, room));
            let (mut waiting, mut kept) = (members.len(), Vec::new());
            for (position, (name, member)) in members {
                // A small one is kept whole. The large ones share what is left.
                let (share, named) = ((left / waiting).max(left.min(256)), size(&name, left) + 2);
                waiting -= 1;
                if let Some(member) = share.checked_sub(named).and_then(|room| part(member, room)) {
                    left -= named + size(&member, room);
                    kept.push((position, (name, member)));
                }
            }
            kept.sort_by_key(|(position, _)| *position);
            Some(Map::from_iter(kept.into_iter().map(|(_, it)| it)).into())
        }
        _ => None,
    }
}
