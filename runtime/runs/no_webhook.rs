//! Stands in for `webhook` in a server that was built without it.

use crate::app::{Settings, setting};
use crate::contract::ServiceInfo;
use crate::store::Store;
use crate::{Limits, StartError};

pub(crate) enum Webhook {}

impl Webhook {
    pub fn open(settings: &Settings, info: &ServiceInfo) -> Result<Option<Self>, StartError> {
        match setting(&settings.notify_url, info, "NOTIFY_URL") {
            Some(_) => Err(StartError::without("webhooks", &info.name)),
            None => Ok(None),
        }
    }

    pub(super) async fn deliver(&self, _: &Store, _: &Limits) {}
}
