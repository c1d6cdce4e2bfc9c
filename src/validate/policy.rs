//! An operation's policy, and the statements in it that contradict each other.

use super::read::{Keys, every};
use super::records::Author;
use super::report::{Report, listed};
use super::{rules, upstream};
use crate::diagnostic::{Code, Help, quote};
use crate::load::{Data, Node};
use crate::model::{
    Approval, Audience, Auth, Effect, Idempotency, Programmatic, RateLimit, Rules, Stage, Terms,
    Timing,
};

/// A [`Policy`] in which what could not be read is `None`.
pub(super) struct Stated<'a> {
    pub node: &'a Node,
    pub effect: Option<Effect>,
    pub idempotency: Option<Idempotency>,
    pub task: Option<Timing>,
    pub stream: Option<bool>,
    approval: Option<Approval>,
    programmatic: Option<Programmatic>,
    stage: Option<Stage>,
    scopes: Option<Vec<String>>,
    any_scopes: Option<Vec<Vec<String>>>,
    audience: Option<Audience>,
    pub anonymous: Option<bool>,
    secret: Option<bool>,
    recover: Option<bool>,
    cost: Option<Option<u64>>,
    pub rules: Option<Rules>,
    rate_limit: Option<Option<RateLimit>>,
    upstream_key: Option<Option<String>>,
    workflow: Option<bool>,
    destructive: Option<Option<bool>>,
    open_world: Option<Option<bool>>,
}

/// Something that a record may say: whether it does, where, and in what words.
#[derive(Clone, Copy)]
struct Claim {
    made: bool,
    pointer: &'static str,
    words: &'static str,
}

fn claim(made: bool, pointer: &'static str, words: &'static str) -> Claim {
    Claim {
        made,
        pointer,
        words,
    }
}

/// The edit that ends a contradiction.
#[derive(Clone, Copy)]
enum Mend {
    Set(&'static str, &'static str),
    Remove(&'static str),
    /// The author must decide.
    Choose,
}

/// The MCP binding, unless there is none or it is omitted.
fn tool_binding(record: &Node) -> Option<&Node> {
    let binding = record.get("bindings")?.get("mcp")?;
    binding.get("tool").or(binding.text().map(|_| binding))
}

impl<'a> Stated<'a> {
    pub fn read(keys: &Keys<'a>, report: &mut Report) -> Self {
        let effect = keys.need("effect", "read", report);
        let effect = effect.and_then(|node| report.word(node, Effect::WORDS));
        if effect == Some(Effect::Mutation) {
            require_decisions(keys, report);
        }
        let reads = effect == Some(Effect::Read);
        let stage = tool_binding(keys.node).map_or(Stage::Strict, |_| Stage::Mcp);
        Self {
            node: keys.node,
            effect,
            idempotency: decision(keys, "idempotency", Idempotency::WORDS, reads, report),
            task: decision(keys, "task", Timing::WORDS, reads, report),
            approval: decision(keys, "approval", Approval::WORDS, reads, report),
            programmatic: decision(keys, "programmatic", Programmatic::WORDS, reads, report),
            stage: keys.or("stage", stage, |node| report.word(node, Stage::WORDS)),
            scopes: keys.or("scopes", Vec::new(), |node| scopes(node, report)),
            stream: keys.or("stream", false, |node| report.boolean(node)),
            any_scopes: keys.or("anyScopes", Vec::new(), |node| {
                every(report.list(node)?.iter().map(|it| scopes(it, report)))
            }),
            audience: keys.or("audience", Audience::Public, |node| {
                report.word(node, Audience::WORDS)
            }),
            anonymous: keys.or("anonymous", false, |node| report.boolean(node)),
            secret: keys.or("secret", false, |node| report.boolean(node)),
            recover: keys.or("recover", false, |node| report.boolean(node)),
            cost: keys.optional("cost", |node| report.whole(node, 0..=(1 << 53) - 1)),
            rules: keys.or("rules", Rules::default(), |node| rules::read(node, report)),
            rate_limit: keys.optional("rateLimit", |node| rules::rate_limit(node, report)),
            upstream_key: keys.optional("upstreamKey", |node| {
                upstream::header(node, &["authorization"], report)
            }),
            workflow: keys.or("workflow", false, |node| report.boolean(node)),
            destructive: keys.optional("destructive", |node| report.boolean(node)),
            open_world: keys.optional("openWorld", |node| report.boolean(node)),
        }
    }

    pub fn complete(self) -> Option<Terms> {
        Some(Terms {
            effect: self.effect?,
            idempotency: self.idempotency?,
            task: self.task?,
            approval: self.approval?,
            programmatic: self.programmatic?,
            stage: self.stage?,
            scopes: self.scopes?,
            any_scopes: self.any_scopes?,
            stream: self.stream?,
            audience: self.audience?,
            anonymous: self.anonymous?,
            secret: self.secret?,
            recover: self.recover?,
            cost: self.cost?,
            rules: self.rules?,
            rate_limit: self.rate_limit?,
            upstream_key: self.upstream_key?,
            workflow: self.workflow?,
            destructive: self.destructive?,
            open_world: self.open_world?,
        })
    }

    pub fn check(&self, keys: &Keys, author: Author, report: &mut Report) {
        for (first, second, (help, mend)) in self.exclusions(keys, author) {
            if !(first.made && second.made) {
                continue;
            }
            let message = format!("{} contradicts {}", first.words, second.words);
            let at = &self.node.nearest(first.pointer).at;
            let fix = match mend {
                Mend::Set(key, word) => keys.setting(key, word),
                Mend::Remove(key) => keys.removal(key),
                Mend::Choose => None,
            };
            let found = report.add(Code::Contradiction, at, message, Help::with(help, fix));
            let other = self.node.nearest(second.pointer);
            if !std::ptr::eq(other, self.node) {
                found.also(&other.at, "because of this");
            }
        }
    }

    /// The pairs of claims that exclude each other, each with its remedy.
    fn exclusions(&self, keys: &Keys, author: Author) -> Vec<(Claim, Claim, (&'static str, Mend))> {
        let (approval, programmatic) = (self.approval, self.programmatic);
        let mutates = self.effect == Some(Effect::Mutation);
        let reads = self.effect == Some(Effect::Read);
        let priced = matches!(self.cost, Some(Some(_)));
        let mutation = claim(mutates, "/effect", "`effect: mutation`");
        let read = claim(reads, "/effect", "`effect: read`");
        let cost = claim(priced, "/cost", "a `cost`");
        let charged = claim(priced && mutates, "/cost", "a `cost`");
        let secret = claim(self.secret == Some(true), "/secret", "`secret`");
        let workflow = claim(self.workflow == Some(true), "/workflow", "`workflow`");
        let anonymous = claim(self.anonymous == Some(true), "/anonymous", "`anonymous`");
        let durable = claim(
            self.task == Some(Timing::Durable),
            "/task",
            "`task: durable`",
        );
        let scoped = self
            .scopes
            .as_ref()
            .is_some_and(|scopes| !scopes.is_empty());
        let scopes = claim(scoped, "/scopes", "`scopes`");
        let sets = self.any_scopes.as_deref().unwrap_or_default();
        let any_scopes = claim(
            !sets.is_empty() && sets.iter().all(|it| !it.is_empty()),
            "/anyScopes",
            "`anyScopes`",
        );
        let stream = claim(self.stream == Some(true), "/stream", "`stream`");
        let is_raw = self
            .node
            .pointed("/bindings/rest/rawBody")
            .is_some_and(|it| matches!(it.data, Data::Bool(true)));
        let raw = claim(is_raw, "/bindings/rest/rawBody", "`rawBody`");
        let keyed = self.idempotency == Some(Idempotency::Required);
        let key = claim(keyed, "/idempotency", "`idempotency: required`");
        let may_be_keyed = self.idempotency == Some(Idempotency::Optional);
        let any_key = claim(may_be_keyed, "/idempotency", "`idempotency: optional`");
        let unkeyed = mutates && self.idempotency == Some(Idempotency::None);
        let no_key = match mutates && may_be_keyed {
            true => any_key,
            false => claim(unkeyed, "/idempotency", "`idempotency: none`"),
        };
        let is_internal = self.audience == Some(Audience::Internal);
        let internal = claim(is_internal, "/audience", "`audience: internal`");
        let omits = |binding| {
            self.node
                .pointed(binding)
                .map(|it| it.get("omit").is_some())
        };
        let job = claim(
            omits("/bindings/rest") == Some(true),
            "/bindings/rest",
            "having no route",
        );
        let command = claim(
            omits("/bindings/cli") == Some(false),
            "/bindings/cli",
            "a CLI binding",
        );
        let immediate = claim(
            self.task == Some(Timing::Immediate),
            "/task",
            "`task: immediate`",
        );
        let for_people = approval == Some(Approval::HumanOnly);
        let human = claim(for_people, "/approval", "`approval: human_only`");
        let holds = approval == Some(Approval::PolicyMayRequire);
        let held = claim(holds, "/approval", "`approval: policy_may_require`");
        let is_free = programmatic == Some(Programmatic::Read);
        let free = claim(is_free, "/programmatic", "`programmatic: read`");
        let free_read = claim(is_free && reads, free.pointer, free.words);
        let is_bounded = programmatic == Some(Programmatic::Bounded);
        let bounded = claim(is_bounded, "/programmatic", "`programmatic: bounded`");
        let is_bound = tool_binding(self.node).is_some();
        let tool = claim(is_bound, "/bindings/mcp", "an MCP binding");
        let stage = self.stage.filter(|_| keys.get("stage").is_some());
        let agentic = claim(stage == Some(Stage::Agentic), "/stage", "`stage: agentic`");
        let served = claim(stage == Some(Stage::Mcp), "/stage", "`stage: mcp`");
        let no_tool = claim(
            !is_bound && !for_people,
            "/bindings",
            "having no MCP binding",
        );
        let open = claim(author == Author::User(&Auth::None), "", "`auth: none`");

        let direct_only = Mend::Set("programmatic", "direct_only");
        let mut rules = vec![
            (
                free,
                mutation,
                ("write `bounded` or `direct_only`", direct_only),
            ),
            (
                cost,
                read,
                (
                    "only a mutation is charged: remove `cost`",
                    Mend::Remove("cost"),
                ),
            ),
            (
                served,
                no_tool,
                (
                    "add `bindings.mcp`, or write `stage: agentic`",
                    Mend::Set("stage", "agentic"),
                ),
            ),
            (
                job,
                immediate,
                (
                    "a handler starts it as a task: set `task: durable`",
                    Mend::Set("task", "durable"),
                ),
            ),
        ];
        let stated = self.rules.as_ref();
        let hold = claim(
            stated.is_some_and(|it| it.hold.is_some()),
            "/rules/hold",
            "a `hold` rule",
        );
        let unheld = claim(
            approval == Some(Approval::Never),
            "/approval",
            "`approval: never`",
        );
        let help = (
            "set `approval: policy_may_require`",
            Mend::Set("approval", "policy_may_require"),
        );
        rules.extend([unheld, human].map(|second| (hold, second, help)));
        let price = claim(
            stated.is_some_and(|it| it.price.is_some()),
            "/rules/price",
            "a `price` rule",
        );
        let free_of_charge = claim(self.cost == Some(None), "", "having no `cost`");
        rules.push((
            price,
            free_of_charge,
            (
                "add `cost`, the usual price, which documents show",
                Mend::Choose,
            ),
        ));
        let upstream_key = claim(
            matches!(self.upstream_key, Some(Some(_))),
            "/upstreamKey",
            "`upstreamKey`",
        );
        rules.push((
            upstream_key,
            read,
            (
                "a read is safe to repeat: remove `upstreamKey`",
                Mend::Remove("upstreamKey"),
            ),
        ));
        let recover = claim(self.recover == Some(true), "/recover", "`recover`");
        let help = (
            "a read has no effect to find: remove `recover`",
            Mend::Remove("recover"),
        );
        rules.push((recover, read, help));
        let unkept = claim(unkeyed && immediate.made, no_key.pointer, no_key.words);
        let help =
            "a recovery knows the call by its key: set `idempotency` to `required` or `optional`";
        rules.push((
            recover,
            unkept,
            (help, Mend::Set("idempotency", "required")),
        ));
        let help = "a repeated call would run twice: set `idempotency: required`";
        let help = (help, Mend::Set("idempotency", "required"));
        rules.extend([bounded, workflow, charged].map(|first| (first, no_key, help)));
        let help = "only a person may call it: remove this, or use `policy_may_require`";
        rules.extend(
            [tool, agentic, served, workflow].map(|first| (first, human, (help, Mend::Choose))),
        );
        let help = "only handlers start it: remove this, or give it a route";
        rules.extend(
            [tool, command, agentic, workflow].map(|first| (first, job, (help, Mend::Choose))),
        );
        let help = "an agent's program may not call it: set `programmatic: direct_only`";
        for second in [free_read, bounded] {
            rules
                .extend([human, secret, charged].map(|first| (first, second, (help, direct_only))));
        }
        let help = "a secret is never stored, and the result of a task or a plan's node is";
        rules.extend([durable, workflow].map(|second| (secret, second, (help, Mend::Choose))));
        let help = "a stream's items are never stored, so nothing could replay, hold or charge it: remove one of the two";
        let paged = claim(
            keys.get("pagination").is_some(),
            "/pagination",
            "`pagination`",
        );
        rules.extend(
            [key, any_key, durable, held, cost, workflow]
                .map(|second| (stream, second, (help, Mend::Choose))),
        );
        rules.push((
            stream,
            paged,
            ("a stream has no pages: remove one of the two", Mend::Choose),
        ));
        let help = "only a request over REST has those bytes, and only while it lasts: remove one of the two";
        rules.extend(
            [tool, agentic, workflow, durable].map(|second| (raw, second, (help, Mend::Choose))),
        );
        let help = "callers can't be told apart without tokens: set `auth` in `opgen.yaml`";
        rules.extend(
            [human, held, scopes, any_scopes, internal]
                .map(|first| (first, open, (help, Mend::Choose))),
        );
        let help = (
            "that needs a caller with a name: remove `anonymous`",
            Mend::Remove("anonymous"),
        );
        let named = [
            human, held, scopes, any_scopes, internal, key, any_key, durable, cost,
        ];
        rules.extend(named.map(|other| (anonymous, other, help)));
        rules
    }
}

fn require_decisions(keys: &Keys, report: &mut Report) {
    /// Each key, its words, and the one that an editor offers.
    const DECISIONS: [(&str, &str, &str); 4] = [
        ("idempotency", "none | optional | required", "required"),
        ("task", "immediate | durable", "immediate"),
        (
            "approval",
            "never | policy_may_require | human_only",
            "never",
        ),
        ("programmatic", "bounded | direct_only", "direct_only"),
    ];
    let unsaid = || DECISIONS.iter().filter(|(key, ..)| keys.lacks(key));
    let lines = Vec::from_iter(unsaid().map(|(key, words, _)| format!("`{key}: {words}`")));
    if !lines.is_empty() {
        let message = format!(
            "a mutation must state {}",
            listed(unsaid().map(|(key, ..)| *key), "and")
        );
        let offered = unsaid().map(|(key, _, word)| format!("{key}: {word}"));
        let help = format!("decide and add {}", lines.join(", "));
        let help = Help::with(help, keys.addition(offered.collect()));
        report.add(Code::MissingPolicy, keys.at("effect"), message, help);
    }
}

/// One of the four decisions. A read defaults to the first word of each.
fn decision<T: Copy>(
    keys: &Keys,
    key: &str,
    words: &[(&str, T)],
    reads: bool,
    report: &mut Report,
) -> Option<T> {
    let default = words.first().filter(|_| reads).map(|(_, value)| *value);
    keys.optional(key, |node| report.word(node, words))?
        .or(default)
}

fn scopes(node: &Node, report: &mut Report) -> Option<Vec<String>> {
    every(report.names(node)?.into_iter().map(|(scope, at)| {
        if !scope.is_empty() && !scope.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Some(scope.to_owned());
        }
        let message = format!("{} can't be a scope", quote(scope));
        let help = "write one scope to an item, with no space in it";
        report.refuse(Code::InvalidName, at, message, help)
    }))
}
