//! Ranks tools by a query's words: BM25 over weighted fields. It knows no catalog's vocabulary.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use rmcp::model::Tool;
use serde_json::Value;

use super::words::{is_function_word, split, stem, summary};
use crate::contract::names::POLICY_KEY;

/// What a word counts in each of the fields that [`fields`] gives.
const WEIGHTS: [f64; 6] = [3.0, 1.5, 1.5, 0.6, 0.6, 0.25];
/// BM25's `k1`: how soon more of the same word stops counting.
const SATURATION: f64 = 2.0;
/// BM25's `b`: how much less a word counts in a long field.
const LENGTH_BIAS: f64 = 0.6;
/// What a match counts if one word only begins the other, or is made of a name's initials.
const SHORTENED: f64 = 0.6;
const SHORTEST_PREFIX: usize = 3;
const FUNCTION_WORD: f64 = 0.1;

/// What a term adds to the score of each tool that has it, by the tool's position.
type Scores = Vec<(usize, f64)>;

pub(super) struct Index {
    stems: BTreeMap<String, Scores>,
    /// The stems that two or three initials stand for in some tool's name.
    initials: HashMap<String, BTreeSet<Vec<String>>>,
}

impl Index {
    pub fn new(tools: &[Tool]) -> Self {
        let all: Vec<_> = tools.iter().map(fields).collect();
        let usual: [f64; 6] = std::array::from_fn(|field| {
            let lengths = all.iter().map(|fields| fields[field].len());
            lengths.sum::<usize>() as f64 / all.len() as f64
        });
        let mut stems = BTreeMap::<String, Scores>::new();
        let mut initials = HashMap::<_, BTreeSet<_>>::new();
        for (position, fields) in all.iter().enumerate() {
            let mut counts = HashMap::<&String, f64>::new();
            for ((words, weight), usual) in fields.iter().zip(WEIGHTS).zip(usual) {
                let length = 1.0 - LENGTH_BIAS + LENGTH_BIAS * words.len() as f64 / usual;
                for word in words {
                    *counts.entry(word).or_default() += weight / length;
                }
            }
            for (word, count) in counts {
                let scores = stems.entry(word.clone()).or_default();
                scores.push((position, count / (count + SATURATION)));
            }
            for run in fields[0].windows(2).chain(fields[0].windows(3)) {
                let letters = run.iter().filter_map(|word| word.chars().next());
                let runs = initials.entry(letters.collect()).or_default();
                runs.insert(run.to_vec());
            }
        }
        for scores in stems.values_mut() {
            let with = scores.len() as f64;
            let rarity = (1.0 + (all.len() as f64 - with + 0.5) / (with + 0.5)).ln();
            scores.iter_mut().for_each(|(_, score)| *score *= rarity);
        }
        Self { stems, initials }
    }

    /// The positions of the tools that match, the best first. Equals keep their order.
    pub fn ranked(&self, query: &str) -> Vec<usize> {
        let mut totals = BTreeMap::<usize, f64>::new();
        for word in BTreeSet::from_iter(split(query)) {
            for (position, score) in self.best_matches(&word) {
                *totals.entry(position).or_default() += score;
            }
        }
        let mut ranked = Vec::from_iter(totals);
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        ranked.into_iter().map(|(position, _)| position).collect()
    }

    /// A word of the query counts once for a tool, by the best way that it matches.
    fn best_matches(&self, word: &str) -> HashMap<usize, f64> {
        let stem = stem(word);
        let ways = match is_function_word(word) {
            true => vec![self.with_all(&[&stem], FUNCTION_WORD)],
            false => {
                let relatives = self.relatives(&stem).map(|it| vec![it]);
                // The stemmer leaves the plural of an abbreviation alone.
                let runs = [Some(word), word.strip_suffix('s')].into_iter().flatten();
                let runs = runs.filter_map(|it| self.initials.get(it)).flatten();
                let runs = runs.map(|run| run.iter().map(String::as_str).collect());
                let shortened = relatives
                    .chain(runs)
                    .map(|it| self.with_all(&it, SHORTENED));
                shortened.chain([self.with_all(&[&stem], 1.0)]).collect()
            }
        };
        let mut best = HashMap::<usize, f64>::new();
        for (position, score) in ways.into_iter().flatten() {
            let known = best.entry(position).or_default();
            *known = known.max(score);
        }
        best
    }

    /// The known stems that begin with this one, or that it begins with.
    fn relatives<'a>(&'a self, stem: &'a str) -> impl Iterator<Item = &'a str> {
        let later = (self.stems).range::<str, _>((Bound::Excluded(stem), Bound::Unbounded));
        let longer = later.map(|(known, _)| known.as_str());
        let long_enough = stem.chars().count() >= SHORTEST_PREFIX;
        let longer = longer.take_while(move |known| long_enough && known.starts_with(stem));
        let ends = stem.char_indices().skip(SHORTEST_PREFIX);
        longer.chain(ends.map(|(end, _)| &stem[..end]))
    }

    /// The tools that have all of these stems, each with a share of its score for them.
    fn with_all(&self, stems: &[&str], share: f64) -> Scores {
        let lists = stems.iter().map(|stem| self.stems.get(*stem));
        let lists: Vec<&Scores> = lists.collect::<Option<_>>().unwrap_or_default();
        let candidates = lists.first().into_iter().copied().flatten();
        let scored = candidates.filter_map(|&(position, _)| {
            let scores = lists.iter().map(|list| {
                let found = list.binary_search_by_key(&position, |(at, _)| *at);
                Some(list[found.ok()?].1)
            });
            Some((position, share * scores.sum::<Option<f64>>()?))
        });
        scored.collect()
    }
}

/// A tool's stems: of its name, its title and id, its first sentence, its whole description, its
/// arguments' names and choices, and their descriptions.
fn fields(tool: &Tool) -> [Vec<String>; 6] {
    let description = tool.description.as_deref().unwrap_or_default();
    let id = policy(tool, "operation").and_then(Value::as_str);
    let (mut arguments, mut notes) = (Vec::new(), Vec::new());
    let properties = tool.input_schema.get("properties");
    for (name, schema) in properties.and_then(Value::as_object).into_iter().flatten() {
        let choices = [schema, &schema["items"]].map(|it| it["enum"].as_array());
        let choices = choices.into_iter().flatten().flatten();
        arguments.push(name.as_str());
        arguments.extend(choices.filter_map(Value::as_str));
        notes.extend(schema["description"].as_str());
    }
    let stems = |texts: &[&str]| {
        let words = texts.iter().copied().flat_map(split);
        words.map(|word| stem(&word)).collect::<Vec<_>>()
    };
    // An id usually repeats the name, and would count it twice.
    let name = stems(&[&tool.name]);
    let mut labels = stems(&[id.unwrap_or_default()]);
    labels.retain(|word| !name.contains(word));
    labels.extend(stems(&[tool.title.as_deref().unwrap_or_default()]));
    [
        name,
        labels,
        stems(&[&summary(description)]),
        stems(&[description]),
        stems(&arguments),
        stems(&notes),
    ]
}

/// A member of the policy that a tool carries.
pub(crate) fn policy<'a>(tool: &'a Tool, member: &str) -> Option<&'a Value> {
    tool.meta.as_ref()?.get(POLICY_KEY)?.get(member)
}
