//! Which members of the structs and unions are in a `Box`.
//!
//! An item holds its members in place, so one box must break each circle. And where types hold
//! each other several times over, the size doubles with each level: twenty levels outgrow a
//! thread's stack, and sixty the compiler.

use std::collections::{HashMap, HashSet};

use super::items::{Body, ItemId, Items, Type};

/// An item that would be larger boxes its members.
const MAX_BYTES: usize = 16 << 10;
/// About what a string, a list or a number takes. Nothing this small is worth a box.
const SMALL_BYTES: usize = 32;

/// Each boxed member, as its item and its place there.
pub struct Boxes(HashSet<(ItemId, usize)>);

impl Boxes {
    pub fn of(items: &Items) -> Self {
        let mut search = Search {
            items,
            boxed: HashSet::new(),
            open: HashSet::new(),
            seen: HashSet::new(),
            sizes: HashMap::new(),
        };
        items.by_name().for_each(|id| search.break_circles(id));
        for id in items
            .by_name()
            .filter(|id| !items.all[*id].body.members().is_empty())
        {
            search.size(id);
        }
        Self(search.boxed)
    }

    pub fn has(&self, id: ItemId, place: usize) -> bool {
        self.0.contains(&(id, place))
    }
}

struct Search<'a> {
    items: &'a Items,
    boxed: HashSet<(ItemId, usize)>,
    /// The items on the way to the one in hand.
    open: HashSet<ItemId>,
    seen: HashSet<ItemId>,
    sizes: HashMap<ItemId, usize>,
}

impl Search<'_> {
    /// Boxes each member that leads back. Handlers are written to the result, so the order of
    /// this walk must stay: items by name, and an item's members from the last.
    fn break_circles(&mut self, id: ItemId) {
        if !self.seen.insert(id) {
            return;
        }
        self.open.insert(id);
        for (place, of) in self.items.all[id]
            .body
            .members()
            .into_iter()
            .enumerate()
            .rev()
        {
            match self.items.in_place(id, of) {
                Some(held) if self.open.contains(&held) => drop(self.boxed.insert((id, place))),
                Some(held) => self.break_circles(held),
                None => {}
            }
        }
        self.open.remove(&id);
    }

    fn size(&mut self, id: ItemId) -> usize {
        if let Some(known) = self.sizes.get(&id) {
            return *known;
        }
        // Met again inside itself, it is behind a pointer.
        self.sizes.insert(id, 0);
        let size = match &self.items.all[id].body {
            Body::Alias(of) | Body::Newtype(of) => self.size_of_type(of),
            body => self.fit(id, body),
        };
        self.sizes.insert(id, size);
        size
    }

    /// Boxes the members that the item has no room for, and gives its size then.
    fn fit(&mut self, id: ItemId, body: &Body) -> usize {
        let members = body.members().into_iter().enumerate();
        let mut sizes =
            Vec::from_iter(
                members.map(|(place, of)| match self.boxed.contains(&(id, place)) {
                    true => size_of::<u64>(),
                    false => self.size_of_type(of),
                }),
            );
        let total = |sizes: &[usize]| match body {
            Body::Union(_) => sizes.iter().copied().max().unwrap_or_default(),
            _ => sizes.iter().sum(),
        };
        if total(&sizes) > MAX_BYTES {
            for (place, size) in sizes
                .iter_mut()
                .enumerate()
                .filter(|it| *it.1 > SMALL_BYTES)
            {
                self.boxed.insert((id, place));
                *size = size_of::<u64>();
            }
        }
        total(&sizes)
    }

    fn size_of_type(&mut self, of: &Type) -> usize {
        match of {
            Type::Item(id) => self.size(*id).max(1),
            Type::Nullable(inner) => self.size_of_type(inner),
            // A tuple boxes the items among its parts.
            _ => SMALL_BYTES,
        }
    }
}
