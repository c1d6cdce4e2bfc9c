//! Regular expressions as JavaScript takes them under the `u` flag, which its validators set.

/// The same pattern without the liberties of other dialects, as far as those are spelling alone.
pub fn strict(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    // Within `[…]`: where its members start in `out`.
    let mut class: Option<usize> = None;
    let mut after_set = false;
    while let Some(token) = token(rest, class.is_some()) {
        rest = &rest[token.len()..];
        let inner = class.is_some_and(|start| out.len() > start) && !rest.starts_with(']');
        out += match (token, class) {
            // Dialects differ on where such a class ends.
            ("[", Some(_)) => return pattern.to_owned(),
            ("]", Some(start)) if out.len() == start => return pattern.to_owned(),
            ("-", Some(_)) if inner && (after_set || starts_set(rest)) => r"\-",
            (r"\-", Some(_)) => token,
            (r"\A", None) => "^",
            (r"\z" | r"\Z", None) => "$",
            ("(?P<", None) => "(?<",
            ("{", None) => r"\{",
            ("}", None) => r"\}",
            _ => needlessly_escaped(token).unwrap_or(token),
        };
        after_set = starts_set(token);
        match token {
            "[" | "[^" => class = Some(out.len()),
            "]" => class = None,
            _ => {}
        }
    }
    out
}

/// The first escape, count or character.
fn token(text: &str, in_class: bool) -> Option<&str> {
    let mut chars = text.chars();
    let first = chars.next()?;
    let braced = |from: usize, allowed: fn(char) -> bool| {
        let inside = text.get(from..)?.strip_prefix('{')?;
        let after = inside.trim_start_matches(allowed);
        let after = after.strip_prefix('}').filter(|_| after != inside)?;
        Some(text.len() - after.len())
    };
    let length = match (first, chars.next()) {
        ('\\', Some('p' | 'P' | 'u' | 'x')) => {
            braced(2, |c| c.is_ascii_alphanumeric() || "_=^ -".contains(c)).unwrap_or(2)
        }
        ('\\', Some(next)) => 1 + next.len_utf8(),
        ('{', _) if !in_class => braced(0, |c| c.is_ascii_digit() || ", ".contains(c)).unwrap_or(1),
        ('[', Some('^')) if !in_class => 2,
        ('(', _) if !in_class && text.starts_with("(?P<") => 4,
        _ => first.len_utf8(),
    };
    text.get(..length)
}

/// Whether a text starts with an escape for many characters, which can't be an end of a range.
fn starts_set(text: &str) -> bool {
    let escaped = text.strip_prefix('\\');
    escaped.is_some_and(|it| it.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']))
}

fn needlessly_escaped(token: &str) -> Option<&str> {
    let plain = |c: char| !c.is_ascii_alphanumeric() && !r"^$\.*+?()[]{}|/".contains(c);
    token.strip_prefix('\\').filter(|it| it.starts_with(plain))
}

#[cfg(test)]
mod tests {
    use super::strict;

    #[test]
    fn liberties_are_respelt() {
        for (written, meant) in [
            (r"^[\w-.]+$", r"^[\w\-.]+$"),
            (r"[.-\d]", r"[.\-\d]"),
            (r"a\_b\:c\-d\é[\-\@]", r"a_b:c-dé[\-@]"),
            (r"\A(?P<n>a)\z", r"^(?<n>a)$"),
            (r"^{[a-z]{2,}}$", r"^\{[a-z]{2,}\}$"),
            (r"{}", r"\{\}"),
        ] {
            assert_eq!(strict(written), meant);
            assert_eq!(strict(meant), meant);
        }
    }

    #[test]
    fn what_is_strict_or_in_doubt_stays() {
        for pattern in [
            r"[\w-][-\d][^-\s][a-z{}]",
            r"\p{Script=Greek}\u{1F600}\/\\_\.",
            r"[[:alpha:]]\_",
            r"[]\_]",
            "a\\",
        ] {
            assert_eq!(strict(pattern), pattern);
        }
    }
}
