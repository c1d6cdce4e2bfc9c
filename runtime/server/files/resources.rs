//! Artifacts as MCP resources: links in a tool's result, and what reading one gives.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ContentBlock, ReadResourceResult, Resource, ResourceContents};
use serde_json::Value;

use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor};
use crate::files::{Files, download, no_artifact};
use crate::wire::artifacts::{ROUTE, of_output};
use crate::{Caller, Problem};

const SCHEME: &str = "opgen://artifacts/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub(super) fn links(contract: &Contract, op: &Descriptor, output: &Value) -> Vec<ContentBlock> {
    let artifacts = of_output(contract, op, output).into_iter();
    let links = artifacts.map(|it| {
        let uri = format!("{SCHEME}{}", utf8_percent_encode(&it.id, ESCAPED));
        let mut link = Resource::new(uri, if it.label.is_empty() { it.id } else { it.label });
        link.mime_type = Some(it.media_type).filter(|it| !it.is_empty());
        link.size = (!it.sha256.is_empty()).then_some(it.bytes);
        ContentBlock::resource_link(link)
    });
    links.collect()
}

pub(super) async fn read(
    files: Option<&Files>,
    caller: Option<Caller>,
    uri: &str,
) -> Result<ReadResourceResult, Problem> {
    let caller = caller.ok_or(Kind::Unauthenticated)?.into_agent();
    let contents = resource(files.ok_or_else(no_artifact)?, &caller, uri).await?;
    Ok(ReadResourceResult::new(vec![contents]))
}

async fn resource(files: &Files, caller: &Caller, uri: &str) -> Result<ResourceContents, Problem> {
    let id = uri.strip_prefix(SCHEME);
    let id = percent_decode_str(id.ok_or_else(no_artifact)?).decode_utf8_lossy();
    let mut reader = download(files, caller, &id).await?;
    let limit = files.limits.max_resource;
    if reader.bytes > limit {
        return Err(Kind::TooLarge.because(format!(
            "MCP carries a file of at most {limit} bytes. Download this one with GET \
             {ROUTE}/{id}."
        )));
    }
    let content = reader.whole().await?;
    Ok(crate::tools::contents(
        uri,
        &reader.artifact().media_type,
        &content,
    ))
}
