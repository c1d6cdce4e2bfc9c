//! An S3 bucket, whose transfers take as long as they make progress.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::body::{Body, Bytes};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};
use reqwest::{Certificate, NoProxy, Proxy};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::StartError;

const PIECE_BYTES: usize = 32 << 10;
/// The kernel takes up to this many MiB at once, and sends them unseen. Each gets a silence more.
const BUFFERED: usize = 4;

/// A transfer fails once it has been silent for `silence`, and again when it is retried.
pub(super) fn open(path: &str, silence: Duration) -> Result<Arc<dyn ObjectStore>, StartError> {
    let refuse = |why: &dyn Display| StartError(format!("can't keep files in S3: {why}"));
    let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
    if bucket.is_empty() || bucket.contains(['@', ':']) || path.contains('?') {
        let form = "name it as s3://BUCKET/PREFIX, and give the rest in AWS_ variables";
        return Err(refuse(&form));
    }
    crate::outbound::choose_provider();
    let retry = RetryConfig {
        retry_timeout: silence.saturating_add(silence / 2),
        ..RetryConfig::default()
    };
    let whole = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_retry(retry)
        .with_http_connector(Connector(silence));
    let whole = whole.build().map_err(|error| refuse(&error))?;
    Ok(Arc::new(PrefixStore::new(whole, prefix)))
}

#[derive(Debug)]
struct Connector(Duration);

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let patient = options
            .clone()
            .with_timeout_disabled()
            .with_read_timeout(self.0);
        let failed = |error| object_store::Error::Generic {
            store: "S3",
            source: Box::new(error),
        };
        Ok(HttpClient::new(Patient {
            usual: ReqwestConnector::default().connect(&patient)?,
            uploader: uploader(options, self.0).map_err(failed)?,
            silence: self.0,
        }))
    }
}

/// It reaches the server as the usual client does.
fn uploader(options: &ClientOptions, silence: Duration) -> reqwest::Result<reqwest::Client> {
    let option = |key| options.get_config_value(&key);
    let is_yes = |it: String| ["1", "true", "on", "yes", "y"].contains(&&*it.to_lowercase());
    let is_set = |key| option(key).is_some_and(is_yes);
    let mut client = reqwest::Client::builder()
        .https_only(!is_set(ClientConfigKey::AllowHttp))
        .tls_danger_accept_invalid_certs(is_set(ClientConfigKey::AllowInvalidCertificates))
        .connect_timeout(silence);
    // The kernel does see that nothing moves.
    #[cfg(target_os = "linux")]
    {
        client = client.tcp_user_timeout(silence);
    }
    if let Some(proxy) = option(ClientConfigKey::ProxyUrl) {
        let excluded =
            option(ClientConfigKey::ProxyExcludes).and_then(|it| NoProxy::from_string(&it));
        let authority = option(ClientConfigKey::ProxyCaCertificate)
            .map(|it| Certificate::from_pem(it.as_bytes()));
        client = client
            .proxy(Proxy::all(proxy)?.no_proxy(excluded))
            .tls_certs_merge(authority.transpose()?);
    }
    client.build()
}

/// The usual client's timeout for reading runs while a body is sent, so it would end a slow upload.
#[derive(Debug)]
struct Patient {
    usual: HttpClient,
    uploader: reqwest::Client,
    silence: Duration,
}

#[async_trait]
impl HttpService for Patient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.method() != http::Method::PUT || request.body().content_length() <= PIECE_BYTES {
            return self.usual.execute(request).await;
        }
        let unseen = (request.body().content_length() >> 20).min(BUFFERED) as u32;
        let silence = self.silence.saturating_mul(1 + unseen);
        let progress = Arc::new(Notify::new());
        let sent = Arc::clone(&progress);
        let request = request.map(|body| {
            let pieces = Body::new(body)
                .into_data_stream()
                .map_ok(pieces)
                .try_flatten();
            reqwest::Body::wrap_stream(pieces.inspect(move |_| sent.notify_one()))
        });
        let exchange = async {
            let response = self.uploader.execute(request.try_into()?).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let mut answer = HttpResponse::new(response.bytes().await?.into());
            (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
            Ok::<_, reqwest::Error>(answer)
        };
        let stall = async {
            loop {
                if let Err(stalled) = timeout(silence, progress.notified()).await {
                    return stalled;
                }
            }
        };
        tokio::select! {
            answer = exchange => answer.map_err(|it| HttpError::new(HttpErrorKind::Request, it.without_url())),
            stalled = stall => Err(HttpError::new(HttpErrorKind::Timeout, stalled)),
        }
    }
}

fn pieces(whole: Bytes) -> impl Stream<Item = Result<Bytes, axum::Error>> {
    let starts = (0..whole.len()).step_by(PIECE_BYTES);
    stream::iter(starts.map(move |at| Ok(whole.slice(at..whole.len().min(at + PIECE_BYTES)))))
}
