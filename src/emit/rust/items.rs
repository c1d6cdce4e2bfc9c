//! The Rust types of a contract, after normalising and before they are printed.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::names::{self, Case, Wish};

/// Names that generated code uses without a path.
const RESERVED: &str = "Box Deserialize Err None Ok Option Result Serialize Some String Vec";
const RESERVED_IN_GROUPS: &str = "Client Future Handlers Send Sync";

/// An index into [`Items`].
pub type ItemId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Module {
    Types,
    Group(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `serde_json::Value`
    Any,
    /// A type from elsewhere, by its path.
    Path(String),
    Item(ItemId),
    List(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Nullable(Box<Type>),
}

impl Type {
    pub fn path(path: &str) -> Self {
        Self::Path(path.to_owned())
    }

    /// Every item that the type mentions.
    pub fn items(&self) -> Vec<ItemId> {
        match self {
            Self::Any | Self::Path(_) => Vec::new(),
            Self::Item(id) => vec![*id],
            Self::List(inner) | Self::Map(inner) | Self::Nullable(inner) => inner.items(),
            Self::Tuple(parts) => parts.iter().flat_map(Self::items).collect(),
        }
    }
}

#[derive(Debug)]
pub struct Item {
    pub module: Module,
    pub wish: Wish,
    pub doc: Option<String>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// A place that was kept for a type that turned out to need no name.
    Unused,
    Alias(Type),
    /// An alias that contains itself.
    Newtype(Type),
    Struct {
        fields: Vec<Field>,
        extra: Option<Type>,
    },
    /// Each string, and its description.
    Enum(Vec<(String, Option<String>)>),
    Union(Union),
    /// An operation's errors, which its group's template prints.
    Errors,
}

impl Body {
    /// The types of a struct's fields or of a union's variants.
    pub fn members(&self) -> Vec<&Type> {
        match self {
            Self::Struct { fields, .. } => fields.iter().map(|it| &it.of).collect(),
            Self::Union(union) => union.variants.iter().map(|it| &it.of).collect(),
            Self::Unused | Self::Alias(_) | Self::Newtype(_) | Self::Enum(_) | Self::Errors => {
                Vec::new()
            }
        }
    }
}

#[derive(Debug)]
pub struct Field {
    pub wire: String,
    pub chosen_name: Option<String>,
    pub doc: Option<String>,
    /// Never `Nullable`.
    pub of: Type,
    pub required: bool,
    pub nullable: bool,
}

#[derive(Debug)]
pub struct Union {
    pub variants: Vec<Variant>,
    /// The member whose value tells the object variants apart.
    pub tag: Option<String>,
    /// Whether a valid value may fit no single variant, and so needs one that holds any value.
    pub open: bool,
}

#[derive(Debug)]
pub struct Variant {
    pub wish: Wish,
    pub doc: Option<String>,
    pub of: Type,
    /// The values that the union's tag can have here. Empty: any.
    pub tags: Vec<Value>,
}

/// Every item of the crate, with its name.
pub struct Items {
    pub all: Vec<Item>,
    names: Vec<String>,
    modules: BTreeMap<Module, Vec<ItemId>>,
    /// With `rust.openEnums`, the items that some input holds.
    taken: Option<HashSet<ItemId>>,
}

impl Items {
    pub fn named(all: Vec<Item>) -> Self {
        let mut modules = BTreeMap::<Module, Vec<ItemId>>::new();
        for (id, item) in all.iter().enumerate() {
            if !matches!(item.body, Body::Unused) {
                modules.entry(item.module).or_default().push(id);
            }
        }
        let mut names = vec![String::new(); all.len()];
        for (module, ids) in &mut modules {
            let wishes: Vec<Wish> = ids.iter().map(|id| all[*id].wish.clone()).collect();
            let mut reserved: Vec<&str> = RESERVED.split(' ').collect();
            if *module != Module::Types {
                reserved.extend(RESERVED_IN_GROUPS.split(' '));
            }
            for (id, name) in ids
                .iter()
                .zip(names::grant(&wishes, Case::Pascal, &reserved))
            {
                names[*id] = name;
            }
            ids.sort_by(|a, b| names[*a].cmp(&names[*b]));
        }
        Self {
            all,
            names,
            modules,
            taken: None,
        }
    }

    pub fn open_enums<'t>(&mut self, inputs: impl Iterator<Item = &'t Type>) {
        let (mut pending, mut taken) =
            (Vec::from_iter(inputs.flat_map(Type::items)), HashSet::new());
        while let Some(id) = pending.pop() {
            let held: Vec<&Type> = match &self.all[id].body {
                _ if !taken.insert(id) => continue,
                Body::Alias(of) | Body::Newtype(of) => vec![of],
                Body::Struct { fields, extra } => {
                    fields.iter().map(|it| &it.of).chain(extra).collect()
                }
                Body::Union(union) => union.variants.iter().map(|it| &it.of).collect(),
                Body::Unused | Body::Enum(_) | Body::Errors => continue,
            };
            pending.extend(held.into_iter().flat_map(Type::items));
        }
        self.taken = Some(taken);
    }

    /// The `cfg` under which an enum has a variant for other values. No handler is ever given one.
    pub fn opening(&self, id: ItemId) -> Option<&'static str> {
        Some(match self.taken.as_ref()?.contains(&id) {
            true => r#"cfg(all(feature = "client", not(feature = "server")))"#,
            false => r#"cfg(feature = "client")"#,
        })
    }

    pub fn name(&self, id: ItemId) -> &str {
        &self.names[id]
    }

    /// A module's items, by name.
    pub fn of_module(&self, module: Module) -> &[ItemId] {
        self.modules.get(&module).map_or(&[], Vec::as_slice)
    }

    /// Every item, module by module.
    pub fn by_name(&self) -> impl Iterator<Item = ItemId> {
        self.modules.values().flatten().copied()
    }

    /// The struct or enum of its own module that `holder` holds in place by this type, past any alias.
    pub fn in_place(&self, holder: ItemId, of: &Type) -> Option<ItemId> {
        let Type::Item(id) = *of else { return None };
        match &self.all[id].body {
            _ if self.all[id].module != self.all[holder].module => None,
            Body::Alias(inner) => self.in_place(holder, inner),
            Body::Newtype(_) => None,
            _ => Some(id),
        }
    }

    /// A type as `module` writes it.
    pub fn spell(&self, of: &Type, module: Module) -> String {
        self.spell_with(of, &|id| match self.all[id].module == module {
            true => self.name(id).to_owned(),
            false => format!("types::{}", self.name(id)),
        })
    }

    pub fn spell_with(&self, of: &Type, item: &impl Fn(ItemId) -> String) -> String {
        let spell = |inner: &Type| self.spell_with(inner, item);
        match of {
            Type::Any => "runtime::serde_json::Value".to_owned(),
            Type::Path(path) => path.clone(),
            Type::Item(id) => item(*id),
            Type::List(inner) => format!("Vec<{}>", spell(inner)),
            Type::Map(inner) => format!("runtime::IndexMap<String, {}>", spell(inner)),
            Type::Nullable(inner) => format!("Option<{}>", spell(inner)),
            Type::Tuple(parts) => {
                // A tuple holds its parts in place, and an item may contain the tuple.
                let parts = parts.iter().map(|part| match part {
                    Type::Item(_) => format!("Box<{}>", spell(part)),
                    Type::Nullable(inner) if matches!(**inner, Type::Item(_)) => {
                        format!("Option<Box<{}>>", spell(inner))
                    }
                    _ => spell(part),
                });
                format!("({})", parts.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
