//! A holder of a stored token, and the calls that the tests make as one.

use reqwest::RequestBuilder;
use serde_json::Value;

use super::shop::{eventually, text};
use crate::server::process::Program;
use crate::support::{Server, answer, with_json};

#[derive(Clone)]
pub struct Customer {
    pub server: Server,
    pub token: String,
    pub token_id: String,
}

impl Customer {
    /// Mints a token with these flags of `tokens create`.
    pub fn new(program: &Program, server: &Server, flags: &str) -> Self {
        let created = program.json(&format!("tokens create {flags}"));
        let token = text(&created["token"]);
        Self {
            server: server.with_token(&token),
            token_id: text(&created["id"]),
            token,
        }
    }

    /// The same holder, at a server that was started later.
    pub fn at(&self, server: &Server) -> Self {
        Self {
            server: server.with_token(&self.token),
            ..self.clone()
        }
    }

    pub fn request(&self, operation: &str, key: &str, input: Value) -> RequestBuilder {
        let request = self.server.request(&format!("POST /{operation}"));
        with_json(request, &input).header("idempotency-key", key)
    }

    pub async fn call(&self, operation: &str, key: &str, input: Value) -> Result<Value, Value> {
        answer(self.request(operation, key, input)).await
    }

    /// Calls a built-in operation that takes no body, such as `GET budget`.
    pub async fn ops(&self, line: &str) -> Result<Value, Value> {
        let line = line.replacen(' ', " /_ops/", 1);
        self.server.rest(&line, Value::Null).await
    }

    pub async fn remaining(&self) -> Value {
        self.ops("GET budget").await.unwrap()["remaining"].clone()
    }

    /// Starts a task and gives its id.
    pub async fn start(&self, operation: &str, key: &str, input: Value) -> String {
        text(&self.call(operation, key, input).await.unwrap()["id"])
    }

    pub async fn status(&self, task: &str) -> String {
        text(&self.ops(&format!("GET tasks/{task}")).await.unwrap()["status"])
    }

    pub async fn result(&self, task: &str) -> Value {
        eventually(async || self.ops(&format!("GET tasks/{task}/result")).await.ok()).await
    }

    /// Makes an immediate call that must be held, and gives the approval's id.
    pub async fn held(&self, key: &str, input: Value) -> String {
        let problem = self.call("buy", key, input).await.unwrap_err();
        assert_eq!(problem["code"], "approval_required", "{problem}");
        text(&problem["data"]["approvalId"])
    }

    pub async fn inbox(&self) -> Vec<Value> {
        let listed = self.ops("GET approvals").await.unwrap();
        listed["approvals"].as_array().unwrap().clone()
    }

    /// The rows on every page of a list, such as `tasks` with the query `limit=2`.
    pub async fn rows(&self, list: &str, query: &str) -> Result<Vec<Value>, Value> {
        let (mut rows, mut cursor) = (Vec::new(), None);
        loop {
            let (page, next) = self.page(list, query, cursor).await?;
            rows.extend(page);
            cursor = next;
            if cursor.is_none() {
                return Ok(rows);
            }
        }
    }

    pub async fn page(
        &self,
        list: &str,
        query: &str,
        cursor: Option<String>,
    ) -> Result<(Vec<Value>, Option<String>), Value> {
        let mut url = reqwest::Url::parse(&format!("x:?{query}")).unwrap();
        url.query_pairs_mut()
            .extend_pairs(cursor.map(|it| ("cursor", it)));
        let line = format!("GET {list}?{}", url.query().unwrap());
        let page = self.ops(&line).await?;
        Ok((
            page[list].as_array().unwrap().clone(),
            page.get("next").map(text),
        ))
    }

    pub async fn approve(&self, id: &str) -> Result<Value, Value> {
        self.ops(&format!("POST approvals/{id}/approve")).await
    }

    /// Gives the one pending approval the verdict `approve` or `deny`.
    pub async fn judge(&self, verdict: &str) {
        let inbox = eventually(async || Some(self.inbox().await).filter(|it| !it.is_empty())).await;
        assert_eq!(inbox.len(), 1, "{inbox:?}");
        let line = format!("POST approvals/{}/{verdict}", text(&inbox[0]["id"]));
        self.ops(&line).await.unwrap();
    }
}
