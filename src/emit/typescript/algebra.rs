//! Unions and intersections of TypeScript types, kept to a size that its compiler takes.

use indexmap::IndexSet;

/// An intersection of unions is multiplied out, and TypeScript gives up at 100,000 members.
const WIDEST: usize = 2_000;

/// A union of the terms: of none it is `never`.
#[derive(Clone, Default)]
pub struct Type {
    terms: IndexSet<String>,
    /// How many members it has once its names and intersections are spelt out.
    pub width: usize,
    /// Whether a term is an intersection.
    compound: bool,
}

impl Type {
    pub fn of(term: impl Into<String>) -> Self {
        Self {
            terms: IndexSet::from([term.into()]),
            width: 1,
            compound: false,
        }
    }

    /// A name for a type of this width.
    pub fn named(name: String, width: usize) -> Self {
        Self {
            width,
            ..Self::of(name)
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.terms.contains("unknown")
    }

    pub fn any_of(types: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for one in types {
            all.terms.extend(one.terms);
            all.width = all.width.saturating_add(one.width);
            all.compound |= one.compound;
        }
        if all.is_unknown() {
            Self::of("unknown")
        } else {
            all
        }
    }

    /// Leaves out a part that would make it too wide, and so admits more.
    pub fn all_of(types: Vec<Self>) -> Self {
        let mut kept: Vec<Self> = Vec::new();
        let mut width = 1_usize;
        for one in types.into_iter().filter(|one| !one.is_unknown()) {
            let wider = width.saturating_mul(one.width);
            let affordable = kept.is_empty() || wider <= WIDEST.max(width).max(one.width);
            if affordable && kept.iter().all(|known| known.terms != one.terms) {
                width = wider;
                kept.push(one);
            }
        }
        if kept.len() < 2 {
            return kept.pop().unwrap_or_else(|| Self::of("unknown"));
        }
        let factors: Vec<String> = kept.iter().map(Self::operand).collect();
        Self {
            width,
            compound: true,
            ..Self::of(factors.join(" & "))
        }
    }

    pub fn written(&self) -> String {
        let terms: Vec<&str> = self.terms.iter().map(String::as_str).collect();
        if terms.is_empty() {
            "never".to_owned()
        } else {
            terms.join(" | ")
        }
    }

    /// As it is written beside an operator.
    pub fn operand(&self) -> String {
        match self.terms.len() > 1 || self.compound || self.written().starts_with('-') {
            true => format!("({})", self.written()),
            false => self.written(),
        }
    }
}
