//! How large each item is in memory, and the boxes that keep it small.
//!
//! A struct holds its members in place. Where types hold each other several times over, the size
//! doubles with each level: twenty levels outgrow a thread's stack, and sixty the compiler.

use std::collections::HashMap;

use super::items::{Body, ItemId, Items, Type};

/// An item that would be larger boxes its members.
const MAX_BYTES: usize = 16 << 10;
/// About what a string, a list or a number takes. Nothing this small is worth a box.
const SMALL_BYTES: usize = 32;

#[derive(Default)]
pub struct Weights {
    /// For each member of a struct or a union, whether it is in a box already.
    pub recursive: HashMap<ItemId, Vec<bool>>,
    known: HashMap<ItemId, Weight>,
}

#[derive(Default)]
struct Weight {
    bytes: usize,
    /// The places of the members that need a box.
    heavy: Vec<usize>,
}

impl Weights {
    /// The places of the item's fields or variants that it has no room for.
    pub fn heavy_members(&mut self, items: &Items, id: ItemId) -> &[usize] {
        &self.of_item(items, id).heavy
    }

    fn of_item(&mut self, items: &Items, id: ItemId) -> &Weight {
        if !self.known.contains_key(&id) {
            // Met again inside itself, it is behind a pointer.
            self.known.insert(id, Weight::default());
            let weight = self.weigh(items, id);
            self.known.insert(id, weight);
        }
        &self.known[&id]
    }

    fn weigh(&mut self, items: &Items, id: ItemId) -> Weight {
        let body = &items.all[id].body;
        let members: Vec<&Type> = match body {
            Body::Struct { fields, .. } => fields.iter().map(|it| &it.of).collect(),
            Body::Union(union) => union.variants.iter().map(|it| &it.of).collect(),
            Body::Alias(of) | Body::Newtype(of) => {
                let bytes = self.of_type(items, of);
                let heavy = Vec::new();
                return Weight { bytes, heavy };
            }
            Body::Unused | Body::Enum(_) | Body::Errors => return Weight::default(),
        };
        let boxed = self.recursive.remove(&id).unwrap_or_default();
        let mut sizes: Vec<usize> = (members.into_iter().zip(boxed))
            .map(|(of, boxed)| match boxed {
                true => size_of::<u64>(),
                false => self.of_type(items, of),
            })
            .collect();
        let total = |sizes: &[usize]| match body {
            Body::Union(_) => sizes.iter().copied().max().unwrap_or_default(),
            _ => sizes.iter().sum(),
        };
        let mut heavy = Vec::new();
        if total(&sizes) > MAX_BYTES {
            heavy.extend((0..sizes.len()).filter(|&at| sizes[at] > SMALL_BYTES));
            heavy.iter().for_each(|&at| sizes[at] = size_of::<u64>());
        }
        let bytes = total(&sizes);
        Weight { bytes, heavy }
    }

    fn of_type(&mut self, items: &Items, of: &Type) -> usize {
        match of {
            Type::Item(id) => self.of_item(items, *id).bytes.max(1),
            Type::Nullable(inner) => self.of_type(items, inner),
            // A tuple boxes the items among its parts.
            _ => SMALL_BYTES,
        }
    }
}
