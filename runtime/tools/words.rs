//! Names and prose as the words that a search compares.

use rust_stemmers::{Algorithm, Stemmer};

const LONGEST_SUMMARY: usize = 200;

/// English words that carry grammar and no subject.
const FUNCTION_WORDS: &str = "a about all am an and any are as at be been but by can could did do \
    does for from had has have he her his how i if in into is it its me my of on or our please s \
    she should so some t than that the their them then there these they this those to us ve was \
    we were what when where whether which who will with would you your";

/// The words in lower case. `listIssues`, `list_issues` and `List issues` give the same.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = run.chars().collect();
        let mut start = 0;
        for end in 1..=letters.len() {
            if starts_word(&letters, end) {
                words.push(String::from_iter(&letters[start..end]).to_lowercase());
                start = end;
            }
        }
    }
    words
}

/// Whether a word starts at `at`, which is past the first letter.
fn starts_word(letters: &[char], at: usize) -> bool {
    // Chinese and Japanese are written without spaces, so each character stands for a word.
    let stands_alone = |c: char| ('\u{2e80}'..='\u{9fff}').contains(&c);
    let (before, rest) = (letters[at - 1], &letters[at..]);
    match *rest {
        [] => true,
        [letter, ..] if stands_alone(before) || stands_alone(letter) => true,
        [letter, ..] if before.is_lowercase() => letter.is_uppercase(),
        // `HTTPServer` is two words, and `URLs` one.
        [letter, second, third, ..] => {
            letter.is_uppercase() && second.is_lowercase() && third.is_lowercase()
        }
        _ => false,
    }
}

pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

pub(super) fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.split(' ').any(|known| known == word)
}

/// The first sentence, on one line and of a bounded length.
pub(crate) fn summary(text: &str) -> String {
    let lines = text.trim().lines();
    let words = (lines.take_while(|line| !line.trim().is_empty())).flat_map(str::split_whitespace);
    let mut sentence = Vec::new();
    for word in words {
        sentence.push(word);
        let goes_on = matches!(
            word.trim_start_matches('('),
            "e.g." | "i.e." | "Deprecated."
        );
        if word.ends_with(['.', '!', '?', '。']) && !goes_on {
            break;
        }
    }
    let sentence = sentence.join(" ");
    match sentence.char_indices().nth(LONGEST_SUMMARY) {
        Some((end, _)) => format!("{}…", &sentence[..end]),
        None => sentence,
    }
}
