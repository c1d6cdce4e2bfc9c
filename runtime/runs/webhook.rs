//! Sends the stored events to the operator's URL, signed as Standard Webhooks, until each is taken.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use reqwest::{Client, Url};
use ring::hmac;
use tokio::time::sleep;

use crate::app::{Settings, setting};
use crate::contract::ServiceInfo;
use crate::store::{Event, Store};
use crate::{Limits, Problem, StartError, outbound};

const PATIENCE: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 16;
const POLL: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60 * 60);
/// As Standard Webhooks asks.
const LEAST_SECRET_BYTES: usize = 24;

pub(crate) struct Webhook {
    /// It may hold a secret, so it is never shown.
    url: Url,
    /// Each signs, so that the receiver can change over.
    keys: Vec<hmac::Key>,
    http: Client,
}

impl Webhook {
    pub fn open(settings: &Settings, info: &ServiceInfo) -> Result<Option<Self>, StartError> {
        let Some(url) = setting(&settings.notify_url, info, "NOTIFY_URL") else {
            return Ok(None);
        };
        let url = Url::parse(url.trim())
            .ok()
            .filter(|it| matches!(it.scheme(), "http" | "https"));
        let url = url
            .ok_or_else(|| StartError("the webhook's URL is no http:// or https:// URL".into()))?;
        let key = |secret: &str| {
            let bytes = BASE64_STANDARD
                .decode(secret.strip_prefix("whsec_").unwrap_or(secret))
                .ok()?;
            (bytes.len() >= LEAST_SECRET_BYTES).then(|| hmac::Key::new(hmac::HMAC_SHA256, &bytes))
        };
        let secrets = setting(&settings.notify_secret, info, "NOTIFY_SECRET").unwrap_or_default();
        let keys: Option<Vec<_>> = secrets.split_whitespace().map(key).collect();
        let keys = keys.filter(|it| !it.is_empty()).ok_or_else(|| {
            StartError(format!(
                "the webhook needs a secret of {LEAST_SECRET_BYTES} bytes or more, in base64; \
                 set {}=whsec_$(openssl rand -base64 32)",
                info.variable("NOTIFY_SECRET")
            ))
        })?;
        let http = outbound::client_for(&url, PATIENCE).map_err(StartError)?;
        Ok(Some(Self { url, keys, http }))
    }

    /// Never ends. An event whose sender dies is due again when its claim runs out.
    pub(super) async fn deliver(&self, store: &Store, limits: &Limits) {
        let mut sending = FuturesUnordered::new();
        loop {
            let claimed = store
                .claim_events(AT_ONCE - sending.len(), PATIENCE + limits.lease)
                .await;
            let events = claimed.map_err(Problem::from).unwrap_or_default();
            sending.extend(events.into_iter().map(|it| self.attempt(store, limits, it)));
            tokio::select! {
                Some(()) = sending.next() => {}
                () = sleep(POLL), if sending.len() < AT_ONCE => {}
            }
        }
    }

    async fn attempt(&self, store: &Store, limits: &Limits, event: Event) {
        let (id, attempt) = (&event.id, event.attempt + 1);
        let again = match self.send(&event).await {
            Ok(()) => None,
            Err(cause) if store.now().since(event.created_at) > limits.retention => {
                tracing::error!(
                    id,
                    attempt,
                    cause,
                    "the webhook has not taken an event, which is dropped"
                );
                None
            }
            Err(cause) => {
                tracing::warn!(id, attempt, cause, "the webhook has not taken an event");
                Some(
                    limits
                        .backoff
                        .saturating_mul(1 << event.attempt.min(30))
                        .min(LONGEST_BACKOFF),
                )
            }
        };
        let _logged = store
            .settle_event(event.id, again)
            .await
            .map_err(Problem::from);
    }

    async fn send(&self, Event { id, body, .. }: &Event) -> Result<(), String> {
        let now = chrono::Utc::now().timestamp();
        let signed = format!("{id}.{now}.{body}");
        let sign = |key| {
            format!(
                "v1,{}",
                BASE64_STANDARD.encode(hmac::sign(key, signed.as_bytes()))
            )
        };
        let request = (self.http.post(self.url.clone()))
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header(
                "webhook-signature",
                Vec::from_iter(self.keys.iter().map(sign)).join(" "),
            );
        let response = request.body(body.clone()).send().await;
        match response
            .map_err(|it| outbound::root_cause(&it.without_url()))?
            .status()
        {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {status}")),
        }
    }
}
