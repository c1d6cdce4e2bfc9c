//! The shape of the runtime's source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::{Item, UseTree, Visibility};

use crate::support::REPOSITORY;

/// A module uses only those before it.
const LAYERS: [&str; 24] = [
    "json",
    "contract",
    "assemble",
    "operation",
    "types",
    "validator",
    "defaults",
    "write_only",
    "wire",
    "outbound",
    "issuer",
    "tools",
    "app",
    "calls",
    "store",
    "runs",
    "plans",
    "files",
    "server",
    "fence",
    "client",
    "cli",
    "gateway",
    "testing",
];

/// From the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// What its own code names.
    uses: BTreeSet<Name>,
    /// What it passes on, by the name that it gives.
    exports: BTreeMap<String, Name>,
}

fn leaves(tree: &UseTree, mut path: Name, found: &mut Vec<Name>) {
    match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            leaves(&step.tree, path, found);
        }
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|it| leaves(it, path.clone(), found)),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            path.extend((ident != "self").then(|| ident.to_string()));
            found.push(path);
        }
        UseTree::Glob(_) => found.push(path),
    }
}

/// Every `a::b` among the tokens, those in macros and in function bodies included.
fn paths(tokens: TokenStream, found: &mut Vec<Name>) {
    let (mut path, mut colons) = (Name::new(), 0);
    for token in tokens {
        match token {
            TokenTree::Punct(it) if it.as_char() == ':' => colons += 1,
            token => {
                if std::mem::take(&mut colons) != 2 || !matches!(token, TokenTree::Ident(_)) {
                    found.extend(Some(std::mem::take(&mut path)).filter(|it| it.len() > 1));
                }
                match token {
                    TokenTree::Ident(word) => path.push(word.to_string()),
                    TokenTree::Group(group) => paths(group.stream(), found),
                    _ => {}
                }
            }
        }
    }
    found.extend(Some(path).filter(|it| it.len() > 1));
}

fn absolute(path: Name, here: &[String]) -> Name {
    let mut name = here.to_vec();
    for step in path {
        match &*step {
            "crate" => name.clear(),
            "super" => drop(name.pop()),
            "self" => {}
            _ => name.push(step),
        }
    }
    name
}

fn read(file: &Path, name: Name, all: &mut BTreeMap<Name, Module>) {
    let mut source = syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap();
    let (mut module, mut used) = (Module::default(), Vec::new());
    for item in std::mem::take(&mut source.items) {
        match item {
            Item::Mod(child) if child.content.is_none() => {
                let (word, folder) = (child.ident.to_string(), file.parent().unwrap());
                let places =
                    [format!("{word}.rs"), format!("{word}/mod.rs")].map(|it| folder.join(it));
                let file = places.iter().find(|it| it.exists()).unwrap();
                read(file, [&name[..], &[word]].concat(), all);
            }
            Item::Use(it) if !matches!(it.vis, Visibility::Inherited) => {
                let mut found = Vec::new();
                leaves(&it.tree, Name::new(), &mut found);
                let export = |path: Name| (path.last().unwrap().clone(), absolute(path, &name));
                module.exports.extend(found.into_iter().map(export));
            }
            Item::Use(it) => leaves(&it.tree, Name::new(), &mut used),
            // What a macro for generated code names is used there.
            Item::Macro(it) if it.attrs.iter().any(|it| it.path().is_ident("macro_export")) => {}
            other => source.items.push(other),
        }
    }
    paths(prettyplease::unparse(&source).parse().unwrap(), &mut used);
    module.uses = used.into_iter().map(|it| absolute(it, &name)).collect();
    all.insert(name, module);
}

/// The module that defines what `path` names.
fn home(path: &[String], all: &BTreeMap<Name, Module>) -> Name {
    let known = (0..=path.len())
        .rfind(|it| all.contains_key(&path[..*it]))
        .unwrap();
    let (module, rest) = path.split_at(known);
    match rest.first().and_then(|it| all[module].exports.get(it)) {
        Some(export) if export[..] != path[..=known] => home(&[export, &rest[1..]].concat(), all),
        _ => module.to_vec(),
    }
}

fn dependencies() -> BTreeMap<Name, BTreeSet<Name>> {
    let mut all = BTreeMap::new();
    read(
        &Path::new(REPOSITORY).join("runtime/lib.rs"),
        Name::new(),
        &mut all,
    );
    let modules = all.iter().filter(|(name, _)| !name.is_empty());
    let of = |(name, module): (&Name, &Module)| {
        let homes = module.uses.iter().map(|it| home(it, &all));
        (
            name.clone(),
            homes.filter(|it| it != name && !it.is_empty()).collect(),
        )
    };
    modules.map(of).collect()
}

#[test]
fn no_files_of_the_runtime_use_each_other_in_a_circle() {
    let mut left = dependencies();
    assert!(
        left[&["server", "engine"].map(String::from)[..]]
            .contains(&["app", "caller"].map(String::from)[..])
    );
    while let Some(free) = left
        .iter()
        .find(|(_, uses)| !uses.iter().any(|it| left.contains_key(it)))
    {
        left.remove(&free.0.clone());
    }
    // Each that is left uses another that is, so a walk among them ends in a circle.
    let mut walk = Vec::new();
    let mut next = left.keys().next();
    while let Some(name) = next.filter(|it| !walk.contains(it)) {
        walk.push(name);
        next = left[name].iter().find(|it| left.contains_key(*it));
    }
    let circle = walk.iter().skip_while(|it| Some(**it) != next);
    assert_eq!(Vec::from_iter(circle.map(|it| it.join("::"))), [""; 0]);
}

#[test]
fn each_layer_of_the_runtime_uses_only_those_below_it() {
    let layer = |name: &Name| LAYERS.iter().position(|it| *it == name[0]).expect(&name[0]);
    for (name, uses) in dependencies() {
        for used in uses {
            assert!(layer(&used) <= layer(&name), "{name:?} uses {used:?}");
        }
    }
}
