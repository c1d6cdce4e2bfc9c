//! Artifacts as MCP resources: links in a tool's result, and what reading one gives.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ReadResourceResult, Resource, ResourceContents};
use serde_json::{Value, json};

use super::no_artifact;
use crate::contract::{Descriptor, Timing};
use crate::problem::Kind;
use crate::server::engine::Engine;
use crate::wire::artifacts::{ROUTE, of_output};
use crate::{Caller, Problem};

const SCHEME: &str = "opgen://artifacts/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// They come last, so that the receipt stays the second block.
pub(crate) fn with_links(mut result: CallToolResult, links: Vec<ContentBlock>) -> CallToolResult {
    result.content.extend(links);
    result
}

impl Engine {
    pub(crate) fn resource_links(
        &self,
        op: &Descriptor,
        answer: Option<&Value>,
    ) -> Vec<ContentBlock> {
        // A durable call answers with its task.
        let output = answer.filter(|_| op.task == Timing::Immediate && self.artifacts.is_some());
        let artifacts = output
            .into_iter()
            .flat_map(|it| of_output(self.contract, op, it));
        let links = artifacts.map(|it| {
            let uri = format!("{SCHEME}{}", utf8_percent_encode(&it.id, ESCAPED));
            let mut link = Resource::new(uri, if it.label.is_empty() { it.id } else { it.label });
            link.mime_type = Some(it.media_type).filter(|it| !it.is_empty());
            link.size = (!it.sha256.is_empty()).then_some(it.bytes);
            ContentBlock::resource_link(link)
        });
        links.collect()
    }

    /// `caller` is what the request's credentials came to. An error's data is the problem.
    pub(crate) async fn read_resource(
        &self,
        caller: Result<Option<Caller>, Problem>,
        uri: &str,
    ) -> Result<ReadResourceResult, ErrorData> {
        let reading = async {
            let caller = caller?.ok_or(Kind::Unauthenticated)?.into_agent();
            self.resource(&caller, uri).await
        };
        let contents = reading.await.map_err(|problem: Problem| {
            let (message, data) = (problem.to_string(), Some(json!(problem)));
            match problem.status() {
                404 => ErrorData::resource_not_found(message, data),
                500.. => ErrorData::internal_error(message, data),
                _ => ErrorData::invalid_request(message, data),
            }
        })?;
        Ok(ReadResourceResult::new(vec![contents]))
    }

    async fn resource(&self, caller: &Caller, uri: &str) -> Result<ResourceContents, Problem> {
        let id = uri
            .strip_prefix(SCHEME)
            .filter(|_| self.artifacts.is_some());
        let id = percent_decode_str(id.ok_or_else(no_artifact)?).decode_utf8_lossy();
        let mut reader = self.download(caller, &id).await?;
        let limit = self.limits.max_resource;
        if reader.bytes > limit {
            return Err(Kind::TooLarge.because(format!(
                "MCP carries a file of at most {limit} bytes. Download this one with GET \
                 {ROUTE}/{id}."
            )));
        }
        let content = reader.whole().await?;
        let media_type = &reader.artifact().media_type;
        let is_text = media_type.starts_with("text/") || media_type.contains("json");
        let contents = match std::str::from_utf8(&content) {
            Ok(text) if is_text => ResourceContents::text(text, uri),
            _ => ResourceContents::blob(BASE64_STANDARD.encode(&content), uri),
        };
        Ok(match media_type.is_empty() {
            true => contents,
            false => contents.with_mime_type(media_type),
        })
    }
}
