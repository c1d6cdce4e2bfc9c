//! The items of a stream as server-sent events or JSON lines, and back.

use std::collections::VecDeque;

use serde_json::{Map, Value, json};

use crate::Problem;
use crate::contract::Payload;
use crate::contract::media::Framing;
use crate::contract::problem::Kind;

/// In bytes of JSON.
pub(crate) const LONGEST_ITEM: usize = 8 << 20;
/// The name of the event that ends a stream which has failed.
const FAILURE: &str = "problem";
/// The data with which many APIs end a stream of JSON events.
const DONE: &str = "[DONE]";
const RECORD_SEPARATOR: char = '\x1e';

pub(crate) fn write_item(framing: Framing, encoding: Payload, item: &Value) -> String {
    match framing {
        Framing::Events if encoding == Payload::Event => {
            let fields = ["event", "id", "retry", "data"]
                .into_iter()
                .filter_map(|name| Some((name, item.get(name)?)));
            let mut event = String::new();
            for (name, value) in fields {
                let text = super::text::plain(value).replace("\r\n", "\n");
                event.extend(
                    text.split(['\n', '\r'])
                        .map(|line| format!("{name}: {line}\n")),
                );
            }
            event + "\n"
        }
        Framing::Events => format!("data: {item}\n\n"),
        Framing::Lines => format!("{item}\n"),
        Framing::Sequence => format!("{RECORD_SEPARATOR}{item}\n"),
    }
}

pub(crate) fn write_failure(framing: Framing, problem: &Problem) -> String {
    let name = match framing {
        Framing::Events => format!("event: {FAILURE}\n"),
        Framing::Lines | Framing::Sequence => String::new(),
    };
    name + &write_item(framing, Payload::Json, &json!(problem))
}

/// Reads items from pieces that may end anywhere. It holds one item's bytes at most.
pub(crate) struct ItemReader {
    framing: Framing,
    encoding: Payload,
    line: Vec<u8>,
    follows_return: bool,
    spans_lines: bool,
    /// The fields of the event so far, and its data.
    event: Map<String, Value>,
    data: Option<String>,
    has_ended: bool,
    ready: VecDeque<Result<Value, Problem>>,
}

impl ItemReader {
    pub fn new(framing: Framing, encoding: Payload) -> Self {
        Self {
            framing,
            encoding,
            line: Vec::new(),
            follows_return: false,
            spans_lines: false,
            event: Map::new(),
            data: None,
            has_ended: false,
            ready: VecDeque::new(),
        }
    }

    pub fn take(&mut self) -> Option<Result<Value, Problem>> {
        self.ready.pop_front()
    }

    /// Whether nothing more need be fed.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let ends: &[u8] = match self.framing {
            Framing::Events => b"\r\n",
            Framing::Lines => b"\n",
            // A text of a sequence may span lines.
            Framing::Sequence => b"\x1e\n",
        };
        for piece in bytes.split_inclusive(|byte| ends.contains(byte)) {
            let was_return = std::mem::replace(&mut self.follows_return, piece.ends_with(b"\r"));
            if self.has_ended || (was_return && piece == b"\n" && self.framing == Framing::Events) {
                continue;
            }
            if self.line.len() + piece.len() + self.data.as_ref().map_or(0, String::len)
                > LONGEST_ITEM + 64
            {
                let detail = format!("An item of the stream is longer than {LONGEST_ITEM} bytes.");
                return self.fail(Kind::TooLarge.because(detail));
            }
            self.line.extend(piece);
            let is_whole = match (self.framing, piece.last()) {
                // Only a text's first line is tried. One of several ends where the next begins.
                (Framing::Sequence, Some(b'\n')) => {
                    !std::mem::replace(&mut self.spans_lines, true)
                        && serde_json::from_slice::<serde::de::IgnoredAny>(&self.line).is_ok()
                }
                (_, last) => last.is_some_and(|it| ends.contains(it)),
            };
            if is_whole {
                self.end_line();
            }
        }
    }

    /// An event that has no empty line after it was cut short, and is dropped.
    pub fn finish(&mut self) {
        if !self.has_ended && self.framing != Framing::Events {
            self.end_line();
        }
        self.has_ended = true;
    }

    pub fn fail(&mut self, problem: Problem) {
        self.ready.push_back(Err(problem));
        self.has_ended = true;
    }

    fn end_line(&mut self) {
        self.spans_lines = false;
        let Ok(line) = String::from_utf8(std::mem::take(&mut self.line)) else {
            return self.fail(Problem::internal("An item of the stream is not UTF-8."));
        };
        let line =
            line.trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n', RECORD_SEPARATOR]);
        if self.framing != Framing::Events {
            if !line.trim().is_empty() {
                self.give(line, true);
            }
            return;
        }
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (name, &mut self.data) {
            _ if line.is_empty() => self.end_event(),
            ("data", Some(data)) => data.extend(["\n", value]),
            ("data", None) => self.data = Some(value.to_owned()),
            ("event" | "id", _) => drop(self.event.insert(name.to_owned(), value.into())),
            ("retry", _) => self
                .event
                .extend(value.parse::<u64>().map(|it| (name.to_owned(), it.into()))),
            _ => {}
        }
    }

    fn end_event(&mut self) {
        let mut event = std::mem::take(&mut self.event);
        let Some(data) = self.data.take() else { return };
        let may_fail = event.get("event").is_some_and(|it| it == FAILURE);
        let is_failure = || serde_json::from_str(&data).is_ok_and(|it| Problem::own(&it).is_some());
        if self.encoding == Payload::Event && !(may_fail && is_failure()) {
            event.insert("data".to_owned(), data.into());
            self.ready.push_back(Ok(event.into()));
        } else if data == DONE {
            self.has_ended = true;
        } else if !data.is_empty() {
            self.give(&data, may_fail);
        }
    }

    fn give(&mut self, text: &str, may_fail: bool) {
        let mut item = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
        crate::json::normalise_foreign(&mut item);
        match Problem::own(&item).filter(|_| may_fail) {
            Some(problem) => self.fail(problem),
            None => self.ready.push_back(Ok(item)),
        }
    }
}
