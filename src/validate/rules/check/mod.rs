//! Types an expression by the schemas of `input` and `caller`, and refuses what could not work.

mod operator;

use std::rc::Rc;

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, LiteralValue};
use serde_json::Value;

use super::compare::Project;
use super::doubts::Doubts;
use super::mistake::{Checked, Mistake, computed, condition, require};
use super::satisfy::{Claim, is_possible};
use super::shape::{Member, Shape};
use crate::diagnostic::quote;
use crate::model::Kinds;
use crate::validate::report::Report;
use crate::validate::schema::Types;

const TYPE_NAMES: [&str; 7] = [
    "bool",
    "int",
    "double",
    "string",
    "list",
    "map",
    "null_type",
];

pub(super) struct Checker<'a, 'r> {
    project: Project<'a, 'r>,
    /// The innermost last.
    variables: Vec<(String, Shape<'a>)>,
    pub doubts: Doubts,
}

impl<'a, 'r> Checker<'a, 'r> {
    pub fn new(types: &'a Types, report: &'r Report, variables: [(String, Shape<'a>); 2]) -> Self {
        Self {
            project: Project { types, report },
            variables: variables.into(),
            doubts: Doubts::default(),
        }
    }

    pub fn rule(&mut self, tree: &IdedExpr, wanted: Kinds) -> Result<Claim, Mistake> {
        let (shape, claim) = self.check(tree)?;
        unwrapped(&shape)?;
        self.doubts.used(&shape);
        let is_negative = shape
            .literal
            .as_ref()
            .and_then(Value::as_i64)
            .is_some_and(|it| it < 0);
        let help = match wanted {
            _ if computed(shape.kinds).has(wanted) && !is_negative => return Ok(claim),
            Kinds::INTEGER => "a price is a whole number from 0 up; `int(…)` makes one of a double",
            _ => "write a condition, such as a comparison",
        };
        Err(Mistake::new(
            format!("this rule gives {}", shape.described()),
            help,
        ))
    }

    fn check(&mut self, tree: &IdedExpr) -> Checked<'a> {
        let shape = match &tree.expr {
            Expr::Call(call) => return self.call(call),
            Expr::Comprehension(it) => return self.comprehension(it),
            Expr::Select(it) => {
                let (object, _) = self.check(&it.operand)?;
                return if it.test {
                    self.presence(&object, &it.field)
                } else {
                    self.select(&object, &it.field)
                };
            }
            Expr::Ident(name) => match self.variables.iter().rfind(|it| it.0 == *name) {
                Some((_, shape)) => shape.clone(),
                None if TYPE_NAMES.contains(&name.as_str()) => Shape::of(Kinds::ANY),
                None => {
                    let help = format!(
                        "a rule has `input` and `caller`: write `input.{name}` for a field, or `'{name}'` for a text"
                    );
                    return Err(Mistake::new(
                        format!("this rule names {}, which is no variable", quote(name)),
                        help,
                    ));
                }
            },
            Expr::Literal(LiteralValue::Boolean(it)) => {
                return Ok((
                    Shape::spelt((*it.inner()).into()),
                    Claim::Fixed(*it.inner()),
                ));
            }
            Expr::Literal(LiteralValue::Int(it)) => Shape::spelt((*it.inner()).into()),
            Expr::Literal(LiteralValue::UInt(it)) if i64::try_from(*it.inner()).is_ok() => {
                return Err(Mistake::new(
                    "a rule's whole numbers are `int`, which can't be added to a `uint`",
                    "write the number without its `u`",
                ));
            }
            Expr::Literal(LiteralValue::UInt(it)) => Shape::spelt((*it.inner()).into()),
            Expr::Literal(LiteralValue::Double(it)) => Shape::spelt((*it.inner()).into()),
            Expr::Literal(LiteralValue::String(it)) => Shape::spelt(it.inner().into()),
            Expr::Literal(LiteralValue::Null) => Shape::spelt(Value::Null),
            Expr::List(list) => {
                let items = list
                    .elements
                    .iter()
                    .map(|it| Ok(self.check(it)?.0))
                    .collect::<Result<Vec<_>, _>>()?;
                items.iter().try_for_each(unwrapped)?;
                let item = (!items.is_empty()).then(|| Rc::new(Shape::either(&items)));
                let literal = items.into_iter().map(|it| it.literal).collect();
                Shape {
                    literal,
                    items: item,
                    ..Shape::of(Kinds::ARRAY)
                }
            }
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(it) = &entry.expr {
                        self.check(&it.key).and_then(|_| self.check(&it.value))?;
                    }
                }
                Shape::of(Kinds::OBJECT)
            }
            Expr::Literal(LiteralValue::Bytes(_)) | Expr::Struct(_) | Expr::Unspecified => {
                return Err(Mistake::new(
                    "a rule has no bytes and no messages",
                    "use the values of JSON",
                ));
            }
        };
        Ok(self.project.as_condition(shape))
    }

    fn member(&self, object: &Shape<'a>, name: &str) -> Result<(Shape<'a>, bool), Mistake> {
        if !object.kinds.has(Kinds::OBJECT) {
            let help = if object.kinds.has(Kinds::ARRAY) {
                "look at its items with `exists` or `all`"
            } else {
                "only an object has members"
            };
            return Err(Mistake::new(
                format!("{} has no member {}", object.described(), quote(name)),
                help,
            ));
        }
        match object.member(name, self.project.types) {
            Member::Known {
                shape,
                is_always_there,
            } => Ok((shape, is_always_there)),
            Member::Unknown(names) => Err(Mistake::new(
                format!("{} has no member {}", object.name(), quote(name)),
                self.project.remedy(name, &names, "members"),
            )),
        }
    }

    fn select(&mut self, object: &Shape<'a>, name: &str) -> Checked<'a> {
        let (shape, is_always_there) = self.member(object, name)?;
        // What follows `.?` is optional too.
        if object.is_optional {
            return Ok((
                Shape {
                    is_optional: true,
                    ..shape
                },
                Claim::Unknown,
            ));
        }
        self.doubts.used(object);
        self.doubts
            .absent
            .0
            .extend(shape.path.clone().filter(|_| !is_always_there));
        Ok(self.project.as_condition(shape))
    }

    fn presence(&mut self, object: &Shape<'a>, name: &str) -> Checked<'a> {
        let (shape, is_always_there) = self.member(object, name)?;
        self.doubts.absent.1.extend(shape.path.clone());
        self.doubts.used(object);
        let presence = Shape {
            path: shape.path.map(|it| format!("has({it})")),
            ..Shape::of(Kinds::BOOLEAN)
        };
        condition(
            if is_always_there && object.kinds == Kinds::OBJECT && !object.is_optional {
                Claim::Fixed(true)
            } else {
                self.project.as_condition(presence).1
            },
        )
    }

    fn comprehension(&mut self, it: &ComprehensionExpr) -> Checked<'a> {
        let (range, _) = self.check(&it.iter_range)?;
        unwrapped(&range)?;
        self.doubts.used(&range);
        require(
            &range,
            Kinds::ARRAY | Kinds::OBJECT,
            "a loop",
            "only a list or a map has items",
        )?;
        let item = match range.kinds.without(Kinds::NULL) {
            Kinds::ARRAY => Shape {
                path: Some(it.iter_var.clone()),
                ..range.item(self.project.types)
            },
            _ => Shape::of(Kinds::ANY),
        };
        let (start, _) = self.check(&it.accu_init)?;
        self.variables.extend([
            (
                it.accu_var.clone(),
                Shape {
                    is_empty: true,
                    ..Shape::of(start.kinds)
                },
            ),
            (it.iter_var.clone(), item),
        ]);
        let checked = self
            .check(&it.loop_step)
            .and_then(|step| Ok((step, self.check(&it.result)?.0)));
        self.variables.truncate(self.variables.len() - 2);
        // `exists` holds only for an item that meets its condition. Another loop may have a variable of this name.
        let ((stepped, step), result) = checked?;
        let is_dead =
            matches!(&step, Claim::Any(parts) if parts.last().is_some_and(|it| !is_possible(it)));
        // The step of `filter` and of `map` gives the result with one more item.
        Ok((
            Shape {
                items: stepped.items,
                ..Shape::of(result.kinds)
            },
            if is_dead {
                Claim::Fixed(false)
            } else {
                Claim::Unknown
            },
        ))
    }
}

/// CEL compares an optional with a value as it does any two types, so such a rule would never match.
fn unwrapped(shape: &Shape) -> Result<(), Mistake> {
    match shape.is_optional {
        true => Err(Mistake::new(
            format!("after `.?`, {} is an optional and no value", shape.name()),
            "add `.orValue(…)` with the value that its absence stands for",
        )),
        false => Ok(()),
    }
}
