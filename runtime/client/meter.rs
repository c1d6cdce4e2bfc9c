//! How far the client's latest transfer has come, for whoever shows that.

use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Default)]
pub(crate) struct Meter(Option<Arc<Mutex<Option<Transfer>>>>);

#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub is_upload: bool,
    pub done: u64,
    pub total: Option<u64>,
}

impl Meter {
    /// The default one counts nothing.
    pub fn running() -> Self {
        Self(Some(Arc::default()))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Option<Transfer>) -> T) -> Option<T> {
        Some(work(
            &mut self
                .0
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        ))
    }

    pub(super) fn begin(&self, is_upload: bool, total: Option<u64>) {
        self.with(|it| {
            *it = Some(Transfer {
                is_upload,
                done: 0,
                total,
            })
        });
    }

    pub(super) fn add(&self, bytes: usize) {
        self.with(|it| it.as_mut().map(|it| it.done += bytes as u64));
    }

    pub(super) fn end(&self) {
        self.with(Option::take);
    }

    /// The transfer that is under way.
    pub fn read(&self) -> Option<Transfer> {
        self.with(|it| *it)?
            .filter(|it| it.done > 0 && Some(it.done) != it.total)
    }
}
