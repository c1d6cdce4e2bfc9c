//! What a query asks for and what a tool does, as far as their verbs tell.

use rmcp::model::Tool;

use super::words::split;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Read,
    Create,
    Change,
    Remove,
}

const VERBS: [(Intent, &str); 4] = [
    (
        Intent::Read,
        "any anything are browse check count describe did display do does fetch find get has have how \
         is list look read retrieve search see show view was were what when where which who whose why",
    ),
    (
        Intent::Create,
        "add answer ask attach begin commit comment create draft file fork insert invite leave new \
         post push raise react register reply request run save send start submit upload write",
    ),
    (
        Intent::Change,
        "assign bring bump change close correct edit fix give hand make mark merge modify move note \
         patch put rename reopen replace resolve retitle reword rewrite set switch tag turn update",
    ),
    (
        Intent::Remove,
        "cancel clear delete destroy detach discard dismiss drop erase off purge remove rid scrap \
         stop throw trash wipe",
    ),
];

const PLAIN: &str = "add create delete get list manage read remove set update write";

/// What opens a request, and says nothing of it.
const COURTESIES: &str =
    "can could go i just let lets like me need now please s to us want we would you";

/// What a tool's score is multiplied by if it changes something where the query asks, or the reverse.
const OPPOSITE: f64 = 0.5;
/// The same if it removes something and the query does not, or the reverse.
const REMOVES: f64 = 0.7;

impl Intent {
    fn of_verb(word: &str) -> Option<Self> {
        let listed = VERBS
            .iter()
            .find(|(_, verbs)| verbs.split(' ').any(|it| it == word));
        listed.map(|it| it.0)
    }

    /// Whether a word of a tool's name says only which of these it does.
    pub fn is_plain_verb(word: &str) -> bool {
        PLAIN.split(' ').any(|it| it == word)
    }

    /// By its first word, as an order or a question has it.
    pub fn of_query(words: &[String]) -> Option<Self> {
        let mut words = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| COURTESIES.split(' ').any(|it| it == *word));
        match (words.next()?, Vec::from_iter(words).as_slice()) {
            ("get", ["rid", ..]) => Some(Self::Remove),
            ("take", rest) if rest.iter().any(|it| matches!(*it, "off" | "out")) => {
                Some(Self::Remove)
            }
            ("take", ["a", "look", ..]) | ("pull", ["up", ..]) | ("give" | "tell", ["me", ..]) => {
                Some(Self::Read)
            }
            ("have", [next, ..]) if !matches!(*next, "any" | "i" | "we") => None,
            ("tell", _) => Some(Self::Create),
            (first, _) => Self::of_verb(first),
        }
    }

    pub fn of_tool(tool: &Tool) -> Self {
        let is_read = tool.annotations.as_ref().and_then(|it| it.read_only_hint);
        let verbs = split(&tool.name)
            .into_iter()
            .filter_map(|it| Self::of_verb(&it));
        let verbs = Vec::from_iter(verbs);
        match is_read {
            Some(true) => Self::Read,
            _ if verbs.contains(&Self::Remove) => Self::Remove,
            // A search that is sent as a POST is taken for a mutation when it is imported.
            _ => verbs.first().copied().unwrap_or(Self::Change),
        }
    }

    /// How well a tool of this kind suits a query of that one, up to 1.
    pub fn suits(self, wanted: Option<Self>) -> f64 {
        match (self, wanted) {
            (_, None) => 1.0,
            (own, Some(wanted)) if own == wanted => 1.0,
            (Self::Read, _) | (_, Some(Self::Read)) => OPPOSITE,
            (Self::Remove, _) | (_, Some(Self::Remove)) => REMOVES,
            (Self::Create | Self::Change, _) => 1.0,
        }
    }
}
