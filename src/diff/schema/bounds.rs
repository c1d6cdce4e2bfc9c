//! Compares bounds: on numbers, and on counts of characters, items and fields.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::fact::Shift;
use super::oracle::Oracle;
use super::variant::{Variant, stated};
use crate::diff::change::{canonical, codes};
use crate::model::Schema;
use crate::model::integers::IntegerRange;

#[derive(Clone)]
pub struct Difference {
    /// Those that an edit may have touched to cause it.
    pub keywords: &'static [&'static str],
    pub shift: Shift,
    pub code: &'static str,
    pub text: String,
}

impl Difference {
    pub fn new(keywords: &'static [&'static str], shift: Shift, text: String) -> Self {
        Self {
            keywords,
            shift,
            code: "constraint-changed",
            text,
        }
    }

    /// `order` is that of the new bound's strictness to the old one's.
    fn of_bound(
        keywords: &'static [&'static str],
        order: Ordering,
        old: Option<String>,
        new: Option<String>,
    ) -> Option<Self> {
        let shift = Shift::of(order.is_gt(), order.is_lt())?;
        let name = keywords.first()?;
        let text = match (old, new) {
            (Some(old), Some(new)) if old != new => {
                format!("changes its {name} from {old} to {new}")
            }
            (None, Some(new)) => format!("gains a {name} of {new}"),
            (Some(old), None) => format!("loses its {name} of {old}"),
            _ => "changes between signed and unsigned 64 bits".to_owned(),
        };
        Some(Self::new(keywords, shift, text))
    }
}

/// The keywords are those of the least and the greatest count.
pub fn counts(
    old: &[&Schema],
    new: &[&Schema],
    keywords: &'static [&'static str; 2],
) -> Vec<Difference> {
    let values = |parts: &[&Schema], keyword| {
        let numbers = stated(parts, keyword).into_iter();
        let counts = numbers.filter_map(|it| it.as_u64().or(it.as_f64().map(|n| n as u64)));
        counts.collect::<Vec<_>>().into_iter()
    };
    let least = [old, new].map(|parts| values(parts, keywords[0]).max().filter(|n| *n > 0));
    let most = [old, new].map(|parts| values(parts, keywords[1]).min());
    let ceiling = most.map(|count| count.unwrap_or(u64::MAX));
    let both = [
        (&keywords[..1], least[1].cmp(&least[0]), least),
        (&keywords[1..], ceiling[0].cmp(&ceiling[1]), most),
    ];
    let found = both.into_iter().filter_map(|(keyword, order, counts)| {
        let [old, new] = counts.map(|count| count.map(|count| count.to_string()));
        Difference::of_bound(keyword, order, old, new)
    });
    found.collect()
}

/// One end of a range. An upper end is negated, so that the greater is always the stricter.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct End {
    /// The nearest float, and what a 64-bit integer has beyond it: together they order exactly.
    value: (f64, i128),
    exclusive: bool,
}

impl End {
    const NONE: Self = Self {
        value: (f64::NEG_INFINITY, 0),
        exclusive: false,
    };

    fn whole(number: i128) -> Self {
        let float = number as f64;
        Self {
            value: (float, number - float as i128),
            exclusive: false,
        }
    }

    fn new(number: &Number, sign: i8, exclusive: bool) -> Self {
        let value = match number.as_i128() {
            Some(whole) => Self::whole(whole * i128::from(sign)).value,
            None => (number.as_f64().unwrap_or(0.0) * f64::from(sign), 0),
        };
        Self { value, exclusive }
    }

    /// The end that admits the same integers and is one.
    fn rounded(self) -> Self {
        let (float, rest) = self.value;
        if float.abs() > 1e30 {
            return self;
        }
        let beyond = self.exclusive && float.fract() == 0.0;
        Self::whole(float.ceil() as i128 + rest + i128::from(beyond))
    }

    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

/// The strictest end that a variant has, and how it is stated if it is.
fn end(variant: &Variant, keywords: &[&str], sign: i8, whole: bool) -> (End, Option<String>) {
    let ends = [false, true].into_iter().zip(keywords);
    let ends = ends.flat_map(|(exclusive, keyword)| {
        let numbers = stated(&variant.parts, keyword).into_iter();
        numbers.filter_map(Value::as_number).map(move |number| {
            let note = if exclusive { " (exclusive)" } else { "" };
            let text = format!("{number}{note}");
            (End::new(number, sign, exclusive), Some(text))
        })
    });
    let (end, text) = ends
        .max_by(|a, b| a.0.order(&b.0))
        .unwrap_or((End::NONE, None));
    (if whole { end.rounded() } else { end }, text)
}

pub fn numbers(old: &Variant, new: &Variant, oracle: &Oracle) -> Vec<Difference> {
    let whole = (old.only_integers(), new.only_integers());
    let mut found = Vec::from_iter(Shift::of(!whole.0 && whole.1, whole.0 && !whole.1).map(
        |shift| {
            let text = match shift {
                Shift::Narrower => "changes from a number to an integer",
                _ => "changes from an integer to a number",
            };
            Difference {
                code: "type-changed",
                ..Difference::new(&["type"], shift, text.to_owned())
            }
        },
    ));
    let ends: [(&[&str], i8); 2] = [
        (&["minimum", "exclusiveMinimum", "format"], 1),
        (&["maximum", "exclusiveMaximum", "format"], -1),
    ];
    for (keywords, sign) in ends {
        let [before, after] = [old, new].map(|variant| {
            // Where one side has only integers, the fractions are told of above.
            let (end, text) = end(variant, keywords, sign, whole.0 || whole.1);
            let (low, high) = IntegerRange::of(&variant.parts).limits();
            let limit = End::whole(if sign > 0 {
                low.into()
            } else {
                -i128::from(high)
            });
            let limited = whole.0 && whole.1 && limit > end;
            (if limited { limit } else { end }, text)
        });
        let order = after.0.order(&before.0);
        found.extend(Difference::of_bound(keywords, order, before.1, after.1));
    }
    found.extend(multiples(old, new, oracle));
    found.extend(width(old, new));
    found
}

/// No server enforces such a format, but clients choose their types by it.
fn width(old: &Variant, new: &Variant) -> Option<Difference> {
    let range = |format: &str| {
        let bits = |prefix| format.strip_prefix(prefix)?.parse::<i32>().ok();
        match (format, bits("int"), bits("uint")) {
            ("float", ..) => Some((f32::MIN.into(), f32::MAX.into())),
            (_, Some(bits), _) => Some((-(2f64.powi(bits - 1)), 2f64.powi(bits - 1))),
            (_, _, Some(bits)) => Some((0.0, 2f64.powi(bits))),
            _ => None,
        }
    };
    let [was, is] = [old, new].map(|variant| {
        let formats = stated(&variant.parts, "format")
            .into_iter()
            .filter_map(Value::as_str);
        formats
            .filter_map(|it| Some((it, range(it)?)))
            .min_by(|a, b| a.1.1.total_cmp(&b.1.1))
    });
    let (name, (least, most)) = was?;
    let (low, high) = IntegerRange::of(&new.parts).limits();
    let widest = if new.only_integers() {
        (low as f64, high as f64)
    } else {
        (f64::MIN, f64::MAX)
    };
    let (lowest, highest) = is.map_or(widest, |it| it.1);
    let text = format!("outgrows the format {}", codes(&[name]));
    (lowest < least || highest > most).then(|| Difference::new(&["format"], Shift::Retyped, text))
}

fn multiples(old: &Variant, new: &Variant, oracle: &Oracle) -> Option<Difference> {
    let steps = |variant: &Variant| -> Vec<Value> {
        let steps = stated(&variant.parts, "multipleOf").into_iter();
        steps.cloned().collect()
    };
    let implies = |ours: &Variant, theirs: &Variant| {
        let mut known = steps(ours);
        known.extend(ours.only_integers().then(|| 1.into()));
        let follows = |step: &Value| known.iter().any(|it| oracle.passes("multipleOf", step, it));
        steps(theirs).iter().all(follows)
    };
    let shift = Shift::of(!implies(old, new), !implies(new, old))?;
    let [old, new] = [old, new].map(|it| steps(it).iter().map(canonical).collect::<Vec<_>>());
    let text = match new.as_slice() {
        [] => format!("need no longer be a multiple of {}", codes(&old)),
        _ => format!("must now be a multiple of {}", codes(&new)),
    };
    Some(Difference::new(&["multipleOf"], shift, text))
}
