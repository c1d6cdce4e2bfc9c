//! Recognises a plain tool call over HTTP, which is answered without rmcp's transport.
//!
//! For each request that transport starts a service, with its tasks and channels, which costs more
//! than the call. It keeps whatever is unusual or wrong, so no refusal is worded twice.

use http::HeaderMap;
use http::header::{ACCEPT, CONTENT_TYPE};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, ProtocolVersion, RequestId, RequestMetaObject, ServerJsonRpcMessage,
    ServerResult,
};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::json::LONGEST_TEXT;
use crate::tools::Arguments;
use crate::wire::is_too_deep;

const CALL: &str = "tools/call";
/// The most bytes that a plain message has besides its arguments.
const AROUND_THE_INPUT: usize = 4000;

pub(crate) struct Plain {
    pub(super) id: RequestId,
    pub(super) name: String,
    pub(super) meta: RequestMetaObject,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message<'t> {
    jsonrpc: &'t str,
    id: &'t RawValue,
    method: &'t str,
    #[serde(borrow, deserialize_with = "only_an_object")]
    params: Params<'t>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'t> {
    name: &'t str,
    arguments: &'t RawValue,
    #[serde(borrow, rename = "_meta")]
    meta: Option<&'t RawValue>,
}

/// Serde would also read a struct from a list.
fn only_an_object<'t, D: Deserializer<'t>>(from: D) -> Result<Params<'t>, D::Error> {
    struct Members;
    impl<'t> Visitor<'t> for Members {
        type Value = Params<'t>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'t>>(self, members: A) -> Result<Params<'t>, A::Error> {
            Params::deserialize(MapAccessDeserializer::new(members))
        }
    }
    from.deserialize_map(Members)
}

impl Plain {
    pub fn read(headers: &HeaderMap, message: &[u8]) -> Option<(Self, Arguments)> {
        let only = |name: &str| {
            let mut lines = headers.get_all(name).iter();
            lines
                .next()
                .filter(|_| lines.next().is_none())?
                .to_str()
                .ok()
        };
        let accepted = only(ACCEPT.as_str())?.split(',').map(str::trim);
        let version = only("mcp-protocol-version")?;
        let is_usual = only(CONTENT_TYPE.as_str())? == "application/json"
            && accepted.eq(["application/json", "text/event-stream"])
            && (ProtocolVersion::KNOWN_VERSIONS.iter()).any(|it| it.as_str() == version);
        let text = str::from_utf8(message)
            .ok()
            .filter(|it| is_usual && it.starts_with('{') && !is_too_deep(it))?;
        let Message {
            jsonrpc,
            id,
            method,
            params,
        } = serde_json::from_str(text).ok()?;
        let (name, arguments) = (params.name, params.arguments.get());
        if (jsonrpc, method) != ("2.0", CALL)
            || !arguments.starts_with('{')
            || text.len() - arguments.len() > AROUND_THE_INPUT
            || id.get().len() > LONGEST_TEXT
        {
            return None;
        }
        let meta = params.meta.map(|it| serde_json::from_str(it.get()));
        let meta: RequestMetaObject = meta.transpose().ok()?.unwrap_or_default();
        let agrees = match meta.protocol_version() {
            None => version < ProtocolVersion::V_2026_07_28.as_str(),
            Some(stated) => {
                stated == ProtocolVersion::V_2026_07_28
                    && stated.as_str() == version
                    && meta.missing_required_keys(&stated).is_empty()
                    && only("mcp-method") == Some(CALL)
                    && only("mcp-name") == Some(name)
                    && !headers
                        .keys()
                        .any(|it| it.as_str().starts_with("mcp-param-"))
            }
        };
        // Progress needs a stream.
        if !agrees || meta.get_progress_token().is_some() {
            return None;
        }
        let (id, name) = (serde_json::from_str(id.get()).ok()?, name.to_owned());
        Some((Self { id, name, meta }, Arguments::new(arguments)))
    }

    /// The message that answers it, in the form of its revision.
    pub(super) fn reply(self, answer: Result<CallToolResponse, ErrorData>) -> ServerJsonRpcMessage {
        let mut result = match answer {
            Ok(response) => ServerResult::from(response),
            Err(error) => return ServerJsonRpcMessage::error(error, Some(self.id)),
        };
        match self.meta.protocol_version() {
            Some(_) => result.fill_missing_result_type(),
            None => result.strip_result_type_for_legacy_peer(),
        }
        ServerJsonRpcMessage::response(result, self.id)
    }
}
