//! One request to an OpenAI-compatible chat API.

use std::time::Duration;

use serde_json::{Value, json};
use tidy_api::runtime::Problem;

pub struct Model {
    /// What `/chat/completions` is added to.
    pub url: String,
    pub name: String,
    pub key: Option<String>,
}

impl Model {
    /// The assistant's next message. A failure that may pass is `unavailable`.
    pub(crate) async fn reply(
        &self,
        messages: &[Value],
        tools: &[Value],
    ) -> Result<Value, Problem> {
        if self.url.is_empty() {
            return Err(Problem::conflict(
                "The server has no model; set TIDY_MODEL_URL.",
            ));
        }
        let body =
            json!({"model": self.name, "messages": messages, "tools": tools, "max_tokens": 200});
        let answer = self.post(&body).await.map_err(|error| {
            let is_final = error
                .status()
                .is_some_and(|it| it.is_client_error() && it != 429);
            let why = format!("The model did not answer: {}.", error.without_url());
            if is_final {
                Problem::conflict(why)
            } else {
                Problem::unavailable(why)
            }
        })?;
        let mut answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        let message = answer
            .pointer_mut("/choices/0/message")
            .filter(|it| it.is_object());
        message
            .map(Value::take)
            .ok_or_else(|| Problem::unavailable("The model's answer holds no message."))
    }

    async fn post(&self, body: &Value) -> reqwest::Result<String> {
        #[allow(
            deprecated,
            reason = "the other provider, aws-lc, is far slower to build"
        )]
        let _once = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder()
            .timeout(Duration::from_secs(600))
            .build()?;
        let mut request = client.post(format!(
            "{}/chat/completions",
            self.url.trim_end_matches('/')
        ));
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let request = request
            .header("content-type", "application/json")
            .body(body.to_string());
        request.send().await?.error_for_status()?.text().await
    }
}
