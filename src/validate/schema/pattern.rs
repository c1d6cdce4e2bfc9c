//! Where the matcher's dialect of regular expressions and ECMA-262 part ways.

/// The remedy for syntax that the matcher takes, but that JavaScript refuses or reads otherwise.
pub(super) fn foreign(pattern: &str) -> Option<&'static str> {
    let mut in_class = false;
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        let after = rest.as_str();
        match c {
            '\\' if matches!(rest.next(), Some('A' | 'z' | 'Z')) => {
                return Some("write `^` for the start and `$` for the end");
            }
            '[' if in_class && names_class(after) => {
                return Some("spell a POSIX class out, as in `[A-Za-z]`");
            }
            '[' => in_class = true,
            ']' => in_class = false,
            '(' if !in_class && after.starts_with("?P") => {
                return Some("write a named group as `(?<name>…)`");
            }
            '(' if !in_class && sets_flags(after) => {
                return Some("a pattern has no flags: for either case, write `[Aa]`");
            }
            _ => {}
        }
    }
    None
}

/// The remedy for a pattern that the matcher refuses.
pub(super) fn remedy(pattern: &str) -> &'static str {
    let has = |texts: &[&str]| texts.iter().any(|text| pattern.contains(text));
    if has(&[r"[\w-", r"[\d-", r"[\s-"]) {
        r"within `[…]`, write a hyphen as `\-`"
    } else if has(&["[^]"]) {
        r"for any character, write `[\s\S]`"
    } else if has(&[r"\ud", r"\uD"]) {
        r"in place of a surrogate pair, write the character's number, as in `\u{1F600}`"
    } else {
        r"check that its brackets pair up, and put `\` before one that is meant as text"
    }
}

fn after_letters(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    (rest.len() < text.len()).then_some(rest)
}

fn names_class(text: &str) -> bool {
    let rest = text.strip_prefix(':').and_then(after_letters);
    rest.is_some_and(|rest| rest.starts_with(":]"))
}

fn sets_flags(text: &str) -> bool {
    let rest = text.strip_prefix('?').and_then(after_letters);
    rest.is_some_and(|rest| rest.starts_with(')'))
}
