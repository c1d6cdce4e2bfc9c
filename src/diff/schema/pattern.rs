//! Whether one set of patterns admits a text that another refuses.

use std::collections::HashSet;

use opgen::validator::rust_syntax;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

/// The combinations of states that are tried.
const MOST_STATES: usize = 20_000;
const MOST_BYTES: usize = 8 << 20;

/// Whether `new` refuses a text that `old` admits, and the reverse. A text must match all of a set.
///
/// `None` for patterns that are no automata, as with look-around, or that make one too large.
pub fn lost_and_gained(old: &[&str], new: &[&str]) -> Option<(bool, bool)> {
    let mut automata: Vec<_> = old
        .iter()
        .chain(new)
        .map(|it| automaton(it))
        .collect::<Option<_>>()?;
    let anchored = start::Config::new().anchored(Anchored::Yes);
    let start = automata
        .iter_mut()
        .map(|(dfa, cache)| dfa.start_state(cache, &anchored).ok());
    let start: Vec<LazyStateID> = start.collect::<Option<_>>()?;
    // One of each set of bytes that every automaton treats alike.
    let mut classes = HashSet::new();
    let class_of =
        |byte: u8| Vec::from_iter(automata.iter().map(|it| it.0.byte_classes().get(byte)));
    let bytes = Vec::from_iter((0..=u8::MAX).filter(|it| classes.insert(class_of(*it))));
    let (mut seen, mut pending) = (
        HashSet::from([start.clone()]),
        std::collections::VecDeque::from([start]),
    );
    let (mut lost, mut gained) = (false, false);
    while let Some(states) = pending.pop_front().filter(|_| !(lost && gained)) {
        let mut step = |byte: Option<u8>| -> Option<Vec<LazyStateID>> {
            let next = automata
                .iter_mut()
                .zip(&states)
                .map(|((dfa, cache), state)| match byte {
                    Some(byte) => dfa.next_state(cache, *state, byte).ok(),
                    None => dfa.next_eoi_state(cache, *state).ok(),
                });
            next.collect()
        };
        let ends = step(None)?;
        let (was, is) = ends.split_at(old.len());
        let [was, is] = [was, is].map(|it| it.iter().all(LazyStateID::is_match));
        (lost, gained) = (lost || was && !is, gained || is && !was);
        for byte in &bytes {
            let next = step(Some(*byte))?;
            if seen.insert(next.clone()) {
                pending.push_back(next);
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some((lost, gained))
}

/// It matches, from end to end, the texts in which the pattern is found.
fn automaton(pattern: &str) -> Option<(DFA, Cache)> {
    // To clear the cache would renumber the states, so it fails instead.
    let config = DFA::config()
        .match_kind(MatchKind::All)
        .cache_capacity(MOST_BYTES)
        .minimum_cache_clear_count(Some(0));
    let mut builder = DFA::builder();
    builder
        .configure(config)
        .thompson(thompson::Config::new().nfa_size_limit(Some(MOST_BYTES)));
    let dfa = builder
        .build(&format!(r"(?s:.)*(?:{})(?s:.)*\z", rust_syntax(pattern)?))
        .ok()?;
    let cache = dfa.create_cache();
    Some((dfa, cache))
}
