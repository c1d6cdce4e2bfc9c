//! The tree of commands. Only the branch that the arguments name is built for clap.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use super::catalog::{Catalog, Entry};
use super::console::usage;
use super::fields::{self, Field};
use super::{login, options, plan};
use crate::Problem;
use crate::contract::{Approval, Descriptor, Idempotency, Timing};

/// The argument of `ops invoke`.
pub(super) const ID: &str = "id";
const SHELL: &str = "shell";

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// The operation with this id.
    Call(&'static str),
    Invoke,
    Completions,
    Verify,
    Bridge,
    Login,
    Logout,
}

const OWN_COMMANDS: [(&str, Action, &str); 6] = [
    (
        "login",
        Action::Login,
        "Sign in at the service's issuer, and keep the tokens for later commands",
    ),
    (
        "logout",
        Action::Logout,
        "Delete those tokens, and have the issuer revoke them",
    ),
    (
        "mcp",
        Action::Bridge,
        "Serve the tools over MCP on stdio, and forward each call over REST",
    ),
    (
        "invoke",
        Action::Invoke,
        "Call an operation by its id, with --input-json",
    ),
    (
        "completions",
        Action::Completions,
        "Print a completion script for a shell",
    ),
    (
        "verify",
        Action::Verify,
        "Compare a running server's routes and tools with this contract",
    ),
];

pub(super) struct Tree<'a> {
    catalog: &'a Catalog,
    program: &'a str,
    root: Level<'a>,
}

#[derive(Default)]
struct Level<'a> {
    children: BTreeMap<&'a str, Level<'a>>,
    action: Option<Action>,
    entry: Option<&'a Entry<'static>>,
}

type Parsed = Result<ArgMatches, clap::Error>;

impl<'a> Tree<'a> {
    pub fn new(catalog: &'a Catalog, program: Option<&'a str>) -> Self {
        let mut root = Level::default();
        for entry in catalog.entries().iter().filter(|e| !e.words().is_empty()) {
            let leaf = root.reach(entry.words().iter().copied());
            (leaf.action, leaf.entry) = (Some(Action::Call(entry.id)), Some(entry));
        }
        let is_offered = |action| {
            catalog.service.auth.oauth().is_some()
                || !matches!(action, Action::Login | Action::Logout)
        };
        for (word, action, _) in OWN_COMMANDS.into_iter().filter(|it| is_offered(it.1)) {
            root.reach(["ops", word].into_iter()).action = Some(action);
        }
        Self {
            catalog,
            program: program.unwrap_or(&catalog.service.name),
            root,
        }
    }

    /// What the arguments ask for, if they name a command, and what clap makes of them.
    pub fn parse(&self, mut arguments: Vec<String>) -> Result<(Option<Action>, Parsed), Problem> {
        let (words, node, end) = self.descend(&arguments);
        let name = words
            .last()
            .unwrap_or(&self.catalog.service.name.as_str())
            .to_string();
        let mut command = match node.action {
            Some(Action::Call(id)) => {
                let contract = self.catalog.contract_of(id)?;
                let op = contract
                    .operation(id)
                    .ok_or_else(|| crate::client::damaged(id))?;
                let fields = fields::of(&contract, op);
                let tail = arguments.split_off(end);
                arguments.extend(attach_values(&fields, tail));
                (operation(&name, &fields).args(plan::argument(id)))
                    .about(about(op, self.catalog.notice(op)))
            }
            _ => {
                let stub = |(word, child): (&&str, &Level)| named(word).about(child.summary(word));
                node.command(&name)
                    .subcommands(node.children.iter().map(stub))
            }
        };
        if let Some((_, parents)) = words.split_last() {
            let names = std::iter::once(self.catalog.service.name.as_str());
            for parent in names.chain(parents.iter().copied()).rev() {
                let level = named(parent).args(options::arguments(&[]));
                let shadowed = command.get_name() == "help";
                command = level.disable_help_subcommand(shadowed).subcommand(command);
            }
        }
        Ok((
            node.action,
            self.as_root(command).try_get_matches_from(arguments),
        ))
    }

    /// The command words among the arguments, their node, and where the arguments go on.
    fn descend(&self, arguments: &[String]) -> (Vec<&'a str>, &Level<'a>, usize) {
        let (mut words, mut node, mut end) = (Vec::new(), &self.root, 0);
        let mut rest = arguments.iter().enumerate();
        while let Some((at, argument)) = rest.next().filter(|_| node.action.is_none()) {
            if let Some((word, child)) = node.children.get_key_value(argument.as_str()) {
                words.push(*word);
                (node, end) = (child, at + 1);
            } else if options::takes_value(argument) {
                rest.next();
            } else if !argument.starts_with('-') && argument != "help" {
                break;
            }
        }
        (words, node, end)
    }

    fn as_root(&self, command: Command) -> Command {
        let service = &self.catalog.service;
        let version = Arg::new("version").short('V').long("version");
        let variables = ["BASE_URL", "TOKEN", "PROFILE"].map(|suffix| service.variable(suffix));
        command
            .no_binary_name(true)
            .bin_name(self.program.to_owned())
            .about(
                service
                    .description
                    .as_ref()
                    .unwrap_or(&service.title)
                    .trim()
                    .to_owned(),
            )
            .version(&service.version)
            .disable_version_flag(true)
            .arg(
                version
                    .action(ArgAction::Version)
                    .help("Print the contract's version"),
            )
            .after_help(format!("Variables: {}", variables.join(", ")))
    }

    pub fn completions(&self, matches: &ArgMatches) -> Result<Vec<u8>, Problem> {
        let shell = matches
            .get_one::<Shell>(SHELL)
            .ok_or_else(|| usage("Name a shell"))?;
        let name = &self.catalog.service.name;
        let contract = self.catalog.whole()?;
        let mut command = self.as_root(self.root.whole(name, &contract));
        let mut script = Vec::new();
        clap_complete::generate(*shell, &mut command, name, &mut script);
        Ok(script)
    }
}

impl<'a> Level<'a> {
    fn reach(&mut self, words: impl Iterator<Item = &'a str>) -> &mut Self {
        words.fold(self, |node, word| node.children.entry(word).or_default())
    }

    fn summary(&self, word: &str) -> String {
        const SHOWN: usize = 6;
        if let Some(entry) = self.entry {
            return entry.summary();
        }
        let own = OWN_COMMANDS.iter().find(|(name, ..)| *name == word);
        if let Some((.., about)) = own.filter(|_| self.action.is_some()) {
            return (*about).to_owned();
        }
        let words = self.children.keys().copied().take(SHOWN);
        let more = (self.children.len() > SHOWN).then_some("…");
        words.chain(more).collect::<Vec<_>>().join(", ")
    }

    /// A group or one of the CLI's own commands, without what is below it.
    fn command(&self, name: &str) -> Command {
        let command = named(name).args(options::arguments(&[]));
        let command = match self.action {
            None => {
                let shadowed = self.children.contains_key("help");
                let group = command.disable_help_subcommand(shadowed);
                return group.subcommand_required(true).arg_required_else_help(true);
            }
            Some(Action::Invoke) => command.arg(Arg::new(ID).value_name("ID").required(true)),
            Some(Action::Completions) => {
                let shell = Arg::new(SHELL).value_name("SHELL").required(true);
                command.arg(shell.value_parser(value_parser!(Shell)))
            }
            Some(Action::Bridge) => command.arg(crate::tools::discovery_flag()),
            Some(Action::Login) => command.args(login::arguments()),
            Some(_) => command,
        };
        command.about(self.summary(name))
    }

    /// Everything below, for a shell. clap writes names into the script unquoted, so a name that
    /// a shell would read as more than a word is left out, and so are the fields' descriptions.
    fn whole(&self, name: &str, contract: &crate::contract::Contract) -> Command {
        fn is_word(name: &str) -> bool {
            let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            name.chars().all(plain) && !name.contains("__") && !name.ends_with('_')
        }
        if let Some(op) = self.entry.and_then(|entry| contract.operation(entry.id)) {
            let mut fields = fields::of(contract, op);
            fields.retain(|field| field.flag.is_some_and(is_word));
            return operation(name, &fields).mut_args(|argument| argument.help(None));
        }
        let children = self.children.iter().filter(|(word, _)| is_word(word));
        let children = children.map(|(word, child)| child.whole(word, contract));
        self.command(name)
            .disable_help_subcommand(true)
            .subcommands(children)
    }
}

fn named(name: &str) -> Command {
    Command::new(name.to_owned()).disable_help_flag(true)
}

fn operation(name: &str, fields: &[Field]) -> Command {
    let taken: Vec<&str> = fields.iter().filter_map(|field| field.flag).collect();
    let built_in = options::arguments(&taken).into_iter();
    let command = named(name).args(fields.iter().map(Field::argument));
    command.args(built_in.map(|flag| flag.help_heading("Built-in options")))
}

/// The description, then what the policy means for someone about to call it.
fn about(op: &Descriptor, notice: Option<String>) -> String {
    let terms = &op.policy;
    let keyed = terms.idempotency == Idempotency::Required;
    let (durable, paged) = (terms.task == Timing::Durable, op.pagination.is_some());
    let [held, personal] =
        [Approval::PolicyMayRequire, Approval::HumanOnly].map(|it| terms.approval == it);
    let cost = terms.cost.unwrap_or(0);
    let cost = terms
        .rules
        .price
        .as_ref()
        .map_or(cost.to_string(), |it| format!("`{it}`"));
    let cost = format!("Costs {cost} credits, unless policy quotes another price.");
    let rate = terms
        .rate_limit
        .map(|it| format!("One caller may call it at a rate of {it}."))
        .unwrap_or_default();
    let sets = terms.scope_sets();
    let scopes = format!(
        "Scopes: {}.",
        Vec::from_iter(sets.iter().map(|it| it.join(", "))).join("; or ")
    );
    let notes = [
        (notice.is_some(), notice.as_deref().unwrap_or_default()),
        (keyed, "Needs --idempotency-key."),
        (
            terms.idempotency == Idempotency::Optional,
            "Takes --idempotency-key, which makes a repeat safe.",
        ),
        (durable, "Answers with a task; --wait follows it."),
        (held, "May wait for a person's approval."),
        (personal, "Only a person may call it."),
        (terms.secret, "Its output is shown only once."),
        (paged, "Answers with a page; --all-pages fetches them all."),
        (terms.cost.is_some(), &cost),
        (!rate.is_empty(), &rate),
        (
            terms.stream,
            "Prints a line of JSON for each item, as it comes.",
        ),
        (
            op.rest().is_some_and(|it| it.gives_file()),
            "Writes the file to the standard output, or with --save-to into a folder.",
        ),
        (sets.iter().all(|it| !it.is_empty()), &scopes),
    ];
    let notes = notes.iter().filter(|(applies, _)| *applies);
    let notes = Vec::from_iter(notes.map(|(_, text)| *text)).join("\n");
    let description = op.description.as_deref().or(op.title.as_deref());
    format!("{}\n\n{notes}", description.unwrap_or_default().trim())
        .trim()
        .to_owned()
}

/// Joins a flag and its value with `=` where clap would take the value for something else.
fn attach_values(fields: &[Field], arguments: Vec<String>) -> Vec<String> {
    let mut attached = Vec::new();
    let mut rest = arguments.into_iter().peekable();
    while let Some(argument) = rest.next_if(|argument| argument != "--") {
        match rest.next_if(|next| fields.iter().any(|field| field.claims(&argument, next))) {
            Some(value) => attached.push(format!("{argument}={value}")),
            None => attached.push(argument),
        }
    }
    attached.extend(rest);
    attached
}
