//! Path templates: `{name}` is a parameter, and `{name+}` one that may span segments.

/// A brace that has no partner is part of a literal.
pub enum Part<'a> {
    Literal(&'a str),
    Parameter { name: &'a str, spans: bool },
}

/// The parts of a template, or of one of its segments. Literals, empty or not, surround each parameter.
pub fn parts(template: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut rest = template;
    while let Some((literal, open)) = rest.split_once('{')
        && let Some((name, after)) = open.split_once('}')
    {
        let bare = name.strip_suffix('+');
        parts.push(Part::Literal(literal));
        parts.push(Part::Parameter {
            name: bare.unwrap_or(name),
            spans: bare.is_some(),
        });
        rest = after;
    }
    parts.push(Part::Literal(rest));
    parts
}

/// Each parameter's wire name, and whether it may span segments.
pub fn parameters(template: &str) -> impl Iterator<Item = (&str, bool)> {
    parts(template).into_iter().filter_map(|part| match part {
        Part::Parameter { name, spans } => Some((name, spans)),
        Part::Literal(_) => None,
    })
}

/// What stands between each pair of braces.
pub fn written(template: &str) -> impl Iterator<Item = String> {
    parameters(template).map(|(name, spans)| format!("{name}{}", if spans { "+" } else { "" }))
}

/// What is left of a template without its parameters.
pub fn literals(template: &str) -> impl Iterator<Item = &str> {
    parts(template).into_iter().filter_map(|part| match part {
        Part::Literal(text) => Some(text),
        Part::Parameter { .. } => None,
    })
}

/// The template with `text` in place of each parameter, and each literal as `literal` spells it.
pub fn fill(
    template: &str,
    literal: impl Fn(&str) -> String,
    mut text: impl FnMut(&str, bool) -> String,
) -> String {
    let filled = parts(template).into_iter().map(|part| match part {
        Part::Literal(it) => literal(it),
        Part::Parameter { name, spans } => text(name, spans),
    });
    filled.collect()
}

/// A template without its parameters' names, which are in no request.
pub fn outline(template: &str) -> String {
    fill(template, str::to_owned, |_, _| "{}".to_owned())
}

/// Stands in a [`folded_outline`] for a parameter that has several segments.
pub const SPANS: &str = "{+}";

/// An outline as a router that ignores case has it.
pub fn folded_outline(template: &str) -> String {
    fill(template, str::to_ascii_lowercase, |_, spans| {
        if spans { SPANS } else { "{}" }.to_owned()
    })
}
