//! What CEL's operators take and give.

use std::cmp::Ordering::{Equal, Greater, Less};

use cel::common::ast::{CallExpr, operators};
use serde_json::Value;

use super::{Checker, unwrapped};
use crate::diagnostic::quote;
use crate::model::Kinds;
use crate::validate::rules::function;
use crate::validate::rules::mistake::{Checked, Mistake, computed, condition, plain, require};
use crate::validate::rules::satisfy::Claim;
use crate::validate::rules::shape::Shape;

impl<'a> Checker<'a, '_> {
    pub(super) fn call(&mut self, call: &CallExpr) -> Checked<'a> {
        let operands = call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .map(|it| self.check(it));
        let (shapes, mut claims): (Vec<_>, Vec<_>) =
            operands.collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        let name = call.func_name.as_str();
        let opens = [
            "orValue",
            "hasValue",
            operators::INDEX,
            operators::OPT_INDEX,
            operators::OPT_SELECT,
        ]
        .contains(&name);
        shapes.iter().skip(opens.into()).try_for_each(unwrapped)?;
        let failing_on_null = match name {
            operators::EQUALS | operators::NOT_EQUALS | "type" | "dyn" | "hasValue" | "orValue" => {
                &[]
            }
            operators::CONDITIONAL => shapes.get(..1).unwrap_or_default(),
            operators::IN => shapes.get(1..).unwrap_or_default(),
            _ => &shapes[..],
        };
        failing_on_null.iter().for_each(|it| self.doubts.used(it));
        let sign = quote(name.trim_matches(['_', '@']));
        let conditions = |shapes: &[Shape]| {
            shapes.iter().try_for_each(|it| {
                require(
                    it,
                    Kinds::BOOLEAN,
                    &sign,
                    "write a condition, such as a comparison",
                )
            })
        };
        match (name, shapes.as_slice()) {
            (operators::LOGICAL_AND, all) => conditions(all).and(condition(Claim::All(claims))),
            (operators::LOGICAL_OR, all) => conditions(all).and(condition(Claim::Any(claims))),
            (operators::LOGICAL_NOT, all @ [_]) => {
                conditions(all).and(condition(Claim::Not(claims.remove(0).into())))
            }
            (operators::CONDITIONAL, [test, yes, no]) => {
                require(
                    test,
                    Kinds::BOOLEAN,
                    "`?`",
                    "write a condition before it, such as a comparison",
                )?;
                let [yes_kinds, no_kinds] = [yes, no].map(|it| computed(it.kinds));
                if !yes_kinds.has(no_kinds) && !(yes_kinds | no_kinds).has(Kinds::NULL) {
                    return Err(Mistake::new(
                        format!("`?` gives {} or {}", yes.described(), no.described()),
                        "give both sides one type",
                    ));
                }
                let (test, otherwise) = (claims.remove(0), claims.remove(1));
                let sides = [
                    vec![test.clone(), claims.remove(0)],
                    vec![Claim::Not(test.into()), otherwise],
                ];
                Ok((
                    Shape {
                        kinds: yes_kinds | no_kinds,
                        items: Shape::items_of([yes, no], self.project.types),
                        ..Shape::either(&[yes.clone(), no.clone()])
                    },
                    Claim::Any(sides.map(Claim::All).into()),
                ))
            }
            (operators::EQUALS, [left, right]) => condition(self.equality(left, right, true)?),
            (operators::NOT_EQUALS, [left, right]) => {
                condition(Claim::Not(self.equality(left, right, false)?.into()))
            }
            (operators::LESS, [left, right]) => {
                self.project.order(left, right, &[Less], &[Greater])
            }
            (operators::LESS_EQUALS, [left, right]) => {
                self.project
                    .order(left, right, &[Less, Equal], &[Greater, Equal])
            }
            (operators::GREATER, [left, right]) => {
                self.project.order(right, left, &[Less], &[Greater])
            }
            (operators::GREATER_EQUALS, [left, right]) => {
                self.project
                    .order(right, left, &[Less, Equal], &[Greater, Equal])
            }
            (operators::IN, [sought, among]) => self.membership(sought, among),
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [holder, key]) => {
                self.index(holder, key, name != operators::INDEX)
            }
            (operators::NEGATE, [number]) => {
                require(number, Kinds::NUMBER, &sign, "it needs a number").and(plain(number.kinds))
            }
            (
                operators::ADD
                | operators::SUBSTRACT
                | operators::MULTIPLY
                | operators::DIVIDE
                | operators::MODULO,
                [left, right],
            ) => {
                let taken = match name {
                    operators::ADD => Kinds::NUMBER | Kinds::STRING | Kinds::ARRAY,
                    operators::MODULO => Kinds::INTEGER,
                    _ => Kinds::NUMBER,
                };
                match computed(left.kinds) & computed(right.kinds) & taken {
                    Kinds::NONE => Err(Mistake::new(
                        format!(
                            "{sign} can't take {} and {}",
                            left.described(),
                            right.described()
                        ),
                        "give both sides one type: `2.0` and `double(…)` are doubles, and `int(…)` is an int",
                    )),
                    _ if left.kinds == Kinds::ANY && right.kinds == Kinds::ANY => plain(Kinds::ANY),
                    Kinds::ARRAY => Ok((
                        Shape {
                            kinds: Kinds::ARRAY,
                            items: Shape::items_of([left, right], self.project.types),
                            ..Shape::default()
                        },
                        Claim::Unknown,
                    )),
                    kinds => plain(kinds),
                }
            }
            _ => function::call(self.project, name, call.target.is_some(), &shapes),
        }
    }

    /// To test for a `null` that can't come is idle, and no more. `is_sought` if the rule wants them equal.
    fn equality(
        &mut self,
        left: &Shape<'a>,
        right: &Shape<'a>,
        is_sought: bool,
    ) -> Result<Claim, Mistake> {
        let against_null = [(left, right), (right, left)]
            .into_iter()
            .find(|it| it.1.kinds == Kinds::NULL);
        self.doubts
            .null
            .1
            .extend(against_null.and_then(|it| it.0.path.clone()));
        match self.project.equality(left, right) {
            Err(mistake) if against_null.is_some() => {
                self.doubts.idle.extend(is_sought.then_some(mistake));
                Ok(Claim::Fixed(false))
            }
            other => other,
        }
    }

    fn membership(&mut self, sought: &Shape<'a>, among: &Shape<'a>) -> Checked<'a> {
        require(
            among,
            Kinds::ARRAY | Kinds::OBJECT,
            "`in`",
            "it looks in a list or a map; `contains` looks in a string",
        )?;
        match (
            among.kinds.without(Kinds::NULL),
            &among.literal,
            &sought.literal,
        ) {
            (_, Some(Value::Array(items)), _) => {
                let each = items
                    .iter()
                    .map(|it| self.project.equality(sought, &Shape::spelt(it.clone())));
                let (claims, mistakes): (Vec<_>, Vec<_>) = each.partition(Result::is_ok);
                let mut mistakes = mistakes.into_iter().filter_map(Result::err);
                if claims.is_empty()
                    && let Some(first) = mistakes.next()
                {
                    return Err(first);
                }
                self.doubts.idle.extend(mistakes);
                condition(Claim::Any(claims.into_iter().flatten().collect()))
            }
            (Kinds::ARRAY, ..) => {
                let item = Shape {
                    path: among.path.as_ref().map(|it| format!("{it}[…]")),
                    ..among.item(self.project.types)
                };
                self.project.equality(&item, sought)?;
                let path = sought
                    .literal
                    .as_ref()
                    .zip(among.path.as_ref())
                    .map(|(value, list)| format!("{value} in {list}"));
                Ok(self.project.as_condition(Shape {
                    path,
                    ..Shape::of(Kinds::BOOLEAN)
                }))
            }
            (Kinds::OBJECT, _, Some(Value::String(name))) => self.presence(among, name),
            _ => plain(Kinds::BOOLEAN),
        }
    }

    fn index(&mut self, holder: &Shape<'a>, key: &Shape<'a>, is_optional: bool) -> Checked<'a> {
        require(
            holder,
            Kinds::ARRAY | Kinds::OBJECT,
            "`[…]`",
            "only a list or a map has parts",
        )?;
        let is_list = holder.kinds.without(Kinds::NULL) == Kinds::ARRAY;
        let shape = match &key.literal {
            Some(Value::String(name)) if is_optional => self.member(holder, name)?.0,
            Some(Value::String(name)) => return self.select(holder, name),
            _ if is_list => require(
                key,
                Kinds::INTEGER,
                "a list's `[…]`",
                "give an item's position",
            )
            .map(|()| holder.item(self.project.types))?,
            _ => Shape::of(Kinds::ANY),
        };
        let is_optional = is_optional || holder.is_optional;
        let path = match (&holder.path, &key.literal) {
            (Some(list), Some(position)) if is_list => Some(format!("{list}[{position}]")),
            _ => shape.path.clone(),
        };
        Ok((
            Shape {
                is_optional,
                path,
                ..shape
            },
            Claim::Unknown,
        ))
    }
}
