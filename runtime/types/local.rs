//! Files whose content is on a client's side: one to send, or one that came as a response's body.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Content {
    Bytes(Arc<Vec<u8>>),
    /// A temporary file goes with its last holder.
    File(Arc<dyn AsRef<Path> + Send + Sync + std::panic::RefUnwindSafe>),
}

/// An artifact's content, if it is at hand. It is no part of what tells artifacts apart.
#[derive(Clone, Default)]
pub(crate) struct Held(pub Option<Content>);

/// Contents by the ids that stand for them in a JSON value.
pub(crate) type Contents = HashMap<String, Content>;

thread_local! {
    /// Serde has no other way to take a content past the JSON value that it makes or reads.
    static PASSING: RefCell<Option<Contents>> = const { RefCell::new(None) };
}

/// Runs a conversion to or from JSON, in which each artifact leaves its content or finds it.
pub(crate) fn passing<T>(contents: Contents, convert: impl FnOnce() -> T) -> (T, Contents) {
    struct Restore(Option<Contents>);
    impl Drop for Restore {
        fn drop(&mut self) {
            PASSING.set(self.0.take());
        }
    }
    let _outer = Restore(PASSING.replace(Some(contents)));
    (convert(), PASSING.take().unwrap_or_default())
}

impl Held {
    pub fn leave(&self, id: &str) {
        if let Some(content) = &self.0 {
            PASSING.with_borrow_mut(|it| {
                it.as_mut()
                    .map(|it| it.insert(id.to_owned(), content.clone()))
            });
        }
    }

    pub fn find(id: &str) -> Self {
        Self(PASSING.with_borrow(|it| it.as_ref()?.get(id).cloned()))
    }
}

impl PartialEq for Held {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Held {}

impl std::hash::Hash for Held {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.is_some().fmt(f)
    }
}
