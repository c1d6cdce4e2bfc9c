//! Ranks tools by a query's words: BM25 over weighted fields, then by how much of each tool's
//! name the query says, and by whether the tool does the kind of thing that is asked.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use rmcp::model::Tool;
use serde_json::Value;

use super::intent::Intent;
use super::synonyms;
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
/// A tool's word is taken for the start of a query's if that is this much longer.
const SHORTEST_REST: usize = 4;
const SYNONYM: f64 = 0.6;
/// What is left of its score to a tool whose name the query says nothing of.
const UNNAMED: f64 = 0.3;
const FUNCTION_WORD: f64 = 0.1;

/// What a term adds to the score of each tool that has it, by the tool's position.
type Scores = Vec<(usize, f64)>;

pub(super) struct Index {
    stems: BTreeMap<String, Scores>,
    /// The stems that two or three initials stand for in some tool's name.
    initials: HashMap<String, BTreeSet<Vec<String>>>,
    /// What each tool does, and the stems of its name that are no verbs.
    tools: Vec<(Intent, Vec<String>)>,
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
        let outline = |tool: &Tool| {
            let mut words = split(&tool.name);
            words.retain(|it| !is_function_word(it) && !Intent::is_plain_verb(it));
            // Who acts for themselves doesn't say so: `create_current_user_repo` is about a repo.
            let caller = words.windows(2).position(|it| {
                matches!(it[0].as_str(), "current" | "authenticated") && it[1] == "user"
            });
            if let Some(at) = caller.filter(|_| words.len() > 2) {
                words.drain(at..at + 2);
            }
            (
                Intent::of_tool(tool),
                Vec::from_iter(words.iter().map(|it| stem(it))),
            )
        };
        let tools = tools.iter().map(outline).collect();
        Self {
            stems,
            initials,
            tools,
        }
    }

    /// The positions of the tools that match, the best first. Equals keep their order.
    pub fn ranked(&self, query: &str) -> Vec<usize> {
        let words = split(query);
        let kinds = query.split_whitespace().filter_map(synonyms::kind_of);
        let mut singles = BTreeSet::<&str>::from_iter(words.iter().map(String::as_str));
        singles.extend(Vec::<&str>::from_iter(kinds));
        let pairs = BTreeSet::from_iter(
            words
                .windows(2)
                .map(|it| format!("{}-{}", stem(&it[0]), stem(&it[1]))),
        );
        let pairs = pairs
            .iter()
            .map(|it| synonyms::of(it).map(|it| (vec![it], SYNONYM)).collect());
        let (mut totals, mut said) = (BTreeMap::<usize, f64>::new(), HashMap::<&str, f64>::new());
        for ways in singles.into_iter().map(|it| self.ways(it)).chain(pairs) {
            // A word of the query counts once for a tool, by the best way that it matches.
            let mut best = HashMap::<usize, f64>::new();
            for (stems, share) in ways {
                for (position, score) in self.with_all(&stems, share) {
                    let known = best.entry(position).or_default();
                    *known = known.max(score);
                }
                for stem in stems {
                    let known = said.entry(stem).or_default();
                    *known = known.max(share.sqrt());
                }
            }
            best.into_iter()
                .for_each(|(position, score)| *totals.entry(position).or_default() += score);
        }
        let wanted = Intent::of_query(&words);
        let mut ranked = Vec::from_iter(totals.into_iter().map(|(position, score)| {
            let (intent, name) = &self.tools[position];
            let named: f64 = name.iter().filter_map(|it| said.get(it.as_str())).sum();
            let named = named / name.len().max(1) as f64;
            (
                position,
                score * intent.suits(wanted) * (UNNAMED + (1.0 - UNNAMED) * named),
            )
        }));
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        ranked.into_iter().map(|(position, _)| position).collect()
    }

    /// Each set of stems that a word may stand for, and what a match of it counts.
    fn ways(&self, word: &str) -> Vec<(Vec<&str>, f64)> {
        let stem = stem(word);
        let own = self
            .stems
            .get_key_value(&stem)
            .map(|it| vec![it.0.as_str()]);
        let others = synonyms::of(&stem).map(|it| (vec![it], SYNONYM));
        if is_function_word(word) {
            let others = others.map(|(stems, share)| (stems, share * share));
            return own
                .map(|it| (it, FUNCTION_WORD))
                .into_iter()
                .chain(others)
                .collect();
        }
        let relatives = self.relatives(&stem).into_iter().map(|it| vec![it]);
        // The stemmer leaves the plural of an abbreviation alone.
        let runs = [Some(word), word.strip_suffix('s')].into_iter().flatten();
        let runs = runs.filter_map(|it| self.initials.get(it)).flatten();
        let runs = runs.map(|run| run.iter().map(String::as_str).collect());
        let shortened = relatives.chain(runs).map(|it| (it, SHORTENED));
        shortened
            .chain(others)
            .chain(own.map(|it| (it, 1.0)))
            .collect()
    }

    /// The known stems that begin with this one, that it begins with, or that undo it.
    fn relatives(&self, stem: &str) -> Vec<&str> {
        let later = (self.stems).range::<str, _>((Bound::Excluded(stem), Bound::Unbounded));
        let longer = later.map(|(known, _)| known.as_str());
        let length = stem.chars().count();
        let longer =
            longer.take_while(|known| length >= SHORTEST_PREFIX && known.starts_with(stem));
        let ends = stem
            .char_indices()
            .take((length + 1).saturating_sub(SHORTEST_REST))
            .skip(SHORTEST_PREFIX);
        let others = ends
            .map(|(end, _)| stem[..end].to_owned())
            .chain([format!("un{stem}")]);
        let others = others.filter_map(|it| Some(self.stems.get_key_value(&it)?.0.as_str()));
        longer.chain(others).collect()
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
