//! Matches the patterns that no automaton can, and counts every step.
//!
//! fancy-regex parses them. Its own matcher neither tells what a match cost nor counts the text
//! that a look-ahead scans, so it can't keep to a budget.

use fancy_regex::{Assertion, Expr, LookAround};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// Bounds the memory of one match.
const MOST_FRAMES: usize = 3_000_000;
const UNSET: u32 = u32::MAX;

pub struct Program {
    code: Vec<Op>,
    registers: usize,
}

/// A distance is counted from the operation that states it.
enum Op {
    /// Takes as many characters as it may, and gives them back one by one.
    Run {
        set: Set,
        least: usize,
        most: usize,
    },
    Assert(fn(&[u8], usize) -> bool),
    /// Goes on, and tries the operation this far ahead if that fails.
    Fork(usize),
    Jump(usize),
    /// Its body follows and ends in `Done`, and it never backtracks into that.
    Look {
        length: usize,
        kind: Look,
    },
    /// Keeps the position in a register.
    Mark(usize),
    Set(usize, u32),
    /// The text between two registers, of which this is the first.
    Backref(usize),
    /// The head of a loop, whose count is in `register` and whose round began at the next one.
    Loop {
        register: usize,
        least: usize,
        most: usize,
        greedy: bool,
        length: usize,
    },
    Again {
        register: usize,
        least: usize,
        length: usize,
    },
    Done,
}

#[derive(Clone, Copy)]
enum Look {
    Around { behind: bool, negated: bool },
    Atomic,
}

struct Set {
    ascii: u128,
    all: ClassUnicode,
}

impl Set {
    /// `None` unless `expr` matches exactly one character.
    fn of(expr: &Expr) -> Option<Self> {
        if !matches!(
            expr,
            Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. }
        ) {
            return None;
        }
        let mut pattern = String::new();
        expr.to_str(&mut pattern, 0);
        let all = match regex_syntax::parse(&pattern).ok()?.into_kind() {
            HirKind::Class(Class::Unicode(class)) => class,
            HirKind::Class(Class::Bytes(class)) => class.to_unicode_class()?,
            HirKind::Literal(bytes) => {
                let only = str::from_utf8(&bytes.0).ok()?.parse().ok()?;
                ClassUnicode::new([ClassUnicodeRange::new(only, only)])
            }
            _ => return None,
        };
        let characters = all.iter().flat_map(|it| it.start()..=it.end());
        let ascii = characters.take_while(char::is_ascii);
        let ascii = ascii.fold(0, |bits, it| bits | 1 << u32::from(it));
        Some(Self { ascii, all })
    }

    fn has(&self, character: char) -> bool {
        if character.is_ascii() {
            return self.ascii >> u32::from(character) & 1 == 1;
        }
        let ranges = self.all.ranges();
        let range = ranges.get(ranges.partition_point(|it| it.end() < character));
        range.is_some_and(|it| it.start() <= character)
    }
}

fn is_boundary(text: &[u8], at: usize) -> bool {
    let is_word =
        |at| (text.get(at)).is_some_and(|it: &u8| it.is_ascii_alphanumeric() || *it == b'_');
    is_word(at) != is_word(at.wrapping_sub(1))
}

fn groups(expr: &Expr) -> usize {
    usize::from(matches!(expr, Expr::Group(_))) + expr.children_iter().map(groups).sum::<usize>()
}

/// Group `n` has the registers `2n` and `2n + 1`. Those of the loops follow.
struct Compiler {
    /// How many groups the pattern has, if a back-reference needs their text.
    captures: Option<usize>,
    opened: usize,
    registers: usize,
}

impl Compiler {
    fn compile(&mut self, expr: &Expr, behind: bool) -> Option<Vec<Op>> {
        if let Some(set) = Set::of(expr) {
            let (least, most) = (1, 1);
            return Some(vec![Op::Run { set, least, most }]);
        }
        Some(match expr {
            Expr::Empty => Vec::new(),
            Expr::Assertion(assertion) => vec![Op::Assert(match assertion {
                Assertion::StartText => |_, at| at == 0,
                Assertion::EndText => |text, at| at == text.len(),
                Assertion::WordBoundary => is_boundary,
                Assertion::NotWordBoundary => |text, at| !is_boundary(text, at),
                Assertion::StartLine { .. } => |text, at| at == 0 || text[at - 1] == b'\n',
                Assertion::EndLine { .. } => |text, at| text.get(at).is_none_or(|it| *it == b'\n'),
                _ => return None,
            })],
            Expr::Concat(each) => {
                let mut each = self.each(each, behind)?;
                if behind {
                    each.reverse();
                }
                each.into_iter().flatten().collect()
            }
            Expr::Alt(each) => {
                let each = self.each(each, behind)?.into_iter().rev();
                each.reduce(|rest, first| {
                    let (fork, jump) = (Op::Fork(first.len() + 2), Op::Jump(rest.len() + 1));
                    Vec::from_iter(between(fork, first, jump).into_iter().chain(rest))
                })?
            }
            Expr::Group(inner) => {
                self.opened += 1;
                let (register, body) = (2 * self.opened, self.compile(inner, behind)?);
                match self.captures {
                    Some(_) => between(Op::Mark(register), body, Op::Mark(register + 1)),
                    None => body,
                }
            }
            Expr::LookAround(inner, kind) => {
                let behind = matches!(kind, LookAround::LookBehind | LookAround::LookBehindNeg);
                let negated = matches!(kind, LookAround::LookAheadNeg | LookAround::LookBehindNeg);
                look(
                    Look::Around { behind, negated },
                    self.compile(inner, behind)?,
                )
            }
            Expr::AtomicGroup(inner) => look(Look::Atomic, self.compile(inner, behind)?),
            &Expr::Repeat {
                ref child,
                lo: least,
                hi: most,
                greedy,
            } if least <= most => match Set::of(child) {
                Some(set) if greedy => vec![Op::Run { set, least, most }],
                _ => self.repeat(child, (least, most), greedy, behind)?,
            },
            Expr::Backref { group, .. } if (1..=self.captures?).contains(group) => {
                vec![Op::Backref(2 * group)]
            }
            // Translation's way to say that a group which has not matched is empty, as it is here.
            Expr::Conditional {
                true_branch,
                false_branch,
                ..
            } if matches!(**true_branch, Expr::Backref { .. }) => {
                let mut code = self.compile(true_branch, behind)?;
                code.extend(self.compile(false_branch, behind)?);
                code
            }
            _ => return None,
        })
    }

    fn each(&mut self, each: &[Expr], behind: bool) -> Option<Vec<Vec<Op>>> {
        each.iter().map(|it| self.compile(it, behind)).collect()
    }

    fn repeat(
        &mut self,
        child: &Expr,
        (least, most): (usize, usize),
        greedy: bool,
        behind: bool,
    ) -> Option<Vec<Op>> {
        let (register, first) = (self.registers, self.opened + 1);
        self.registers += 2;
        let inner = self.compile(child, behind)?;
        let mut body = vec![Op::Mark(register + 1)];
        // Each round starts with its groups unmatched.
        let groups = (first..=self.opened).filter(|_| self.captures.is_some());
        body.extend(groups.map(|group| Op::Set(2 * group + 1, UNSET)));
        body.extend(inner);
        let length = body.len();
        let head = Op::Loop {
            register,
            least,
            most,
            greedy,
            length,
        };
        let mut code = vec![Op::Set(register, 0)];
        code.extend(between(
            head,
            body,
            Op::Again {
                register,
                least,
                length,
            },
        ));
        Some(code)
    }
}

fn between(first: Op, body: Vec<Op>, last: Op) -> Vec<Op> {
    [first].into_iter().chain(body).chain([last]).collect()
}

fn look(kind: Look, body: Vec<Op>) -> Vec<Op> {
    let length = body.len();
    between(Op::Look { length, kind }, body, Op::Done)
}

impl Program {
    /// For a pattern that has been translated from ECMA-262.
    pub(super) fn new(translated: &str) -> Option<Self> {
        let expr = Expr::parse_tree(translated).ok()?.expr;
        let groups = groups(&expr);
        let refers = expr.has_descendant_or_self(|it| matches!(it, Expr::Backref { .. }));
        let mut compiler = Compiler {
            captures: refers.then_some(groups),
            opened: 0,
            registers: 2 * (groups + 1),
        };
        let mut code = compiler.compile(&expr, false)?;
        code.push(Op::Done);
        let registers = compiler.registers;
        Some(Self { code, registers })
    }

    /// Whether it matches anywhere in `text`; `None` if that takes more than `steps`.
    pub(super) fn matches(&self, text: &str, steps: &mut usize) -> Option<bool> {
        // Frames hold positions in 32 bits.
        u32::try_from(text.len() + 1).ok()?;
        let mut matcher = Matcher {
            code: &self.code,
            text,
            steps,
            registers: vec![UNSET; self.registers],
            frames: Vec::new(),
        };
        for start in (0..=text.len()).filter(|it| text.is_char_boundary(*it)) {
            if matcher.run(0, start, false).ok()?.is_some() {
                return Some(true);
            }
        }
        Some(false)
    }
}

struct Exhausted;

/// What to do when the way ahead fails.
enum Frame {
    Retry {
        op: u32,
        at: u32,
    },
    /// A run that ended `at` gives a character back, but none beyond `floor`.
    Shorten {
        op: u32,
        at: u32,
        floor: u32,
    },
    Restore {
        register: u32,
        old: u32,
    },
}

struct Matcher<'m> {
    code: &'m [Op],
    text: &'m str,
    steps: &'m mut usize,
    registers: Vec<u32>,
    frames: Vec<Frame>,
}

impl Matcher<'_> {
    fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        *self.steps = self.steps.checked_sub(steps).ok_or(Exhausted)?;
        match self.frames.len() < MOST_FRAMES {
            true => Ok(()),
            false => Err(Exhausted),
        }
    }

    /// The next character in the direction of reading, and the position past it.
    fn next(&self, at: usize, behind: bool) -> Option<(char, usize)> {
        let (before, after) = self.text.split_at_checked(at)?;
        match behind {
            true => before
                .chars()
                .next_back()
                .map(|it| (it, at - it.len_utf8())),
            false => after.chars().next().map(|it| (it, at + it.len_utf8())),
        }
    }

    fn set(&mut self, register: usize, value: u32) {
        let old = std::mem::replace(&mut self.registers[register], value);
        let register = register as u32;
        self.frames.push(Frame::Restore { register, old });
    }

    fn retry(&mut self, op: usize, at: usize) {
        let (op, at) = (op as u32, at as u32);
        self.frames.push(Frame::Retry { op, at });
    }

    /// Where the code from `op` to its `Done` ends, if it matches from `at`.
    fn run(&mut self, op: usize, at: usize, behind: bool) -> Result<Option<usize>, Exhausted> {
        let base = self.frames.len();
        let mut state = Some((op, at));
        while let Some((op, at)) = state {
            if matches!(self.code[op], Op::Done) {
                return Ok(Some(at));
            }
            self.spend(1)?;
            state = self
                .step(op, at, behind)?
                .or_else(|| self.back(base, behind));
        }
        Ok(None)
    }

    /// The next operation and position, unless this one fails.
    fn step(
        &mut self,
        op: usize,
        mut at: usize,
        behind: bool,
    ) -> Result<Option<(usize, usize)>, Exhausted> {
        let (code, mut next) = (self.code, op + 1);
        match code[op] {
            Op::Run {
                ref set,
                least,
                most,
            } => {
                let (mut count, mut floor) = (0, at);
                while count < most
                    && let Some((_, past)) = self.next(at, behind).filter(|(it, _)| set.has(*it))
                {
                    (count, at) = (count + 1, past);
                    floor = if count <= least { at } else { floor };
                }
                self.spend(count.saturating_sub(1))?;
                if count < least {
                    return Ok(None);
                }
                if at != floor {
                    let (op, at, floor) = (next as u32, at as u32, floor as u32);
                    self.frames.push(Frame::Shorten { op, at, floor });
                }
            }
            Op::Assert(holds) if holds(self.text.as_bytes(), at) => {}
            Op::Assert(_) | Op::Done => return Ok(None),
            Op::Fork(distance) => self.retry(op + distance, at),
            Op::Jump(distance) => next = op + distance,
            Op::Look { length, kind } => {
                let base = self.frames.len();
                let direction = match kind {
                    Look::Around { behind, .. } => behind,
                    Look::Atomic => behind,
                };
                let end = self.run(next, at, direction)?;
                let left = self.frames.split_off(base).into_iter();
                (self.frames).extend(left.filter(|it| matches!(it, Frame::Restore { .. })));
                match (kind, end) {
                    (Look::Atomic, Some(end)) => at = end,
                    (Look::Around { negated, .. }, end) if negated == end.is_none() => {}
                    _ => return Ok(None),
                }
                next += length + 1;
            }
            Op::Mark(register) => self.set(register, at as u32),
            Op::Set(register, value) => self.set(register, value),
            Op::Backref(register) => {
                let (start, end) = (self.registers[register], self.registers[register + 1]);
                let span = start.min(end) as usize..start.max(end) as usize;
                let group = self.text.get(span).unwrap_or_default();
                let (before, after) = self.text.split_at_checked(at).unwrap_or_default();
                self.spend(group.len() / 16)?;
                match behind {
                    true if before.ends_with(group) => at -= group.len(),
                    false if after.starts_with(group) => at += group.len(),
                    _ => return Ok(None),
                }
            }
            Op::Loop {
                register,
                least,
                most,
                greedy,
                length,
            } => {
                let (count, exit) = (self.registers[register] as usize, op + length + 2);
                match greedy {
                    _ if count < least => {}
                    _ if count >= most => next = exit,
                    true => self.retry(exit, at),
                    false => self.retry(std::mem::replace(&mut next, exit), at),
                }
            }
            Op::Again {
                register,
                least,
                length,
            } => {
                let count = self.registers[register];
                // A round that need not happen must consume something.
                if count as usize >= least && self.registers[register + 1] as usize == at {
                    return Ok(None);
                }
                self.set(register, count + 1);
                next = op - length - 1;
            }
        }
        Ok(Some((next, at)))
    }

    /// The latest choice that is still open above `base`.
    fn back(&mut self, base: usize, behind: bool) -> Option<(usize, usize)> {
        while self.frames.len() > base {
            match self.frames.pop()? {
                Frame::Restore { register, old } => self.registers[register as usize] = old,
                Frame::Retry { op, at } => return Some((op as usize, at as usize)),
                Frame::Shorten { op, at, floor } => {
                    let at = self.next(at as usize, !behind)?.1 as u32;
                    if at != floor {
                        self.frames.push(Frame::Shorten { op, at, floor });
                    }
                    return Some((op as usize, at as usize));
                }
            }
        }
        None
    }
}
