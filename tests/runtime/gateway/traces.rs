//! A trace through a call, its approval, its task and the upstream.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use prost::Message;
use serde_json::json;

use super::recorder::{Recorder, json as reply};
use super::{Front, Home};
use crate::example::run;
use crate::state::shop::{PASSWORD, eventually, text};
use crate::support::{answer, listen, tool_result};

const RECORDS: &str = "
id: launch
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: direct_only
inputSchema: {type: object, properties: {note: string}}
outputSchema: {type: object}
bindings: {rest: POST /launch, mcp: launch}
---
{id: look, effect: read, outputSchema: {type: object}, bindings: {rest: GET /look, mcp: look}}
";
const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const HOST_SPAN: &str = "00f067aa0ba902b7";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|it| format!("{it:02x}")).collect()
}

#[tokio::test]
async fn one_trace_spans_a_tool_call_its_approval_its_task_and_the_upstream() {
    let exported = Arc::new(Mutex::new(Vec::<Span>::new()));
    let kept = Arc::clone(&exported);
    let receive = axum::routing::post(async move |body: Bytes| {
        assert!(!String::from_utf8_lossy(&body).contains(PASSWORD));
        for resource in ExportTraceServiceRequest::decode(body)
            .unwrap()
            .resource_spans
        {
            assert!(format!("{:?}", resource.resource).contains("fixture"));
            kept.lock()
                .unwrap()
                .extend(resource.scope_spans.into_iter().flat_map(|it| it.spans));
        }
    });
    let receiver = listen(axum::Router::new().route("/v1/traces", receive)).await;
    let (home, upstream) = (
        Home::with("name: fixture", RECORDS).await,
        Recorder::listening(),
    );
    let start = async |filter: &str| {
        let mut command = home.serve(&upstream.url(), "");
        home.start(
            command
                .env("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver)
                .env("OTEL_BSP_SCHEDULE_DELAY", "20")
                .env("NO_PROXY", "127.0.0.1")
                .env("RUST_LOG", filter),
        )
        .await
    };
    let span = async |name: &str| {
        eventually(async || {
            exported
                .lock()
                .unwrap()
                .iter()
                .find(|it| it.name == name)
                .cloned()
        })
        .await
    };

    let gateway = start("info").await;
    let bot = home.customer(&gateway, "--name bot --kind agent");
    let meta = json!({"traceparent": format!("00-{TRACE}-{HOST_SPAN}-01"), "tracestate": "host=1"});
    let call = json!({"name": "launch", "arguments": {"idempotencyKey": "1", "note": PASSWORD}, "_meta": meta});
    let task = text(&tool_result(&bot.server.rpc("tools/call", call).await).unwrap()["id"]);
    let call = span("launch").await;
    assert!(
        gateway.log().contains(&format!(" trace={TRACE}}}")) && !gateway.log().contains("otel.")
    );
    // Another process goes on with it.
    drop(gateway);
    let gateway = start("application=debug").await;
    upstream.will([reply(200, "{}")]);
    home.customer(&gateway, "--name rita --kind human --scope ops:approve")
        .judge("approve")
        .await;
    assert_eq!(
        bot.at(&gateway.server).result(&task).await["output"],
        json!({})
    );

    let (approval, attempt, sent) = (
        span("approval launch").await,
        span("task launch").await,
        span("upstream launch").await,
    );
    for (span, parent, kind) in [
        (&call, HOST_SPAN.to_owned(), SpanKind::Server),
        (&approval, hex(&call.span_id), SpanKind::Internal),
        (&attempt, hex(&call.span_id), SpanKind::Consumer),
        (&sent, hex(&attempt.span_id), SpanKind::Client),
    ] {
        assert_eq!(
            (hex(&span.trace_id), hex(&span.parent_span_id), span.kind()),
            (TRACE.to_owned(), parent, kind),
            "{}",
            span.name
        );
    }
    assert!(format!("{:?}", approval.attributes).contains("rita"));
    let heard = upstream.one();
    assert_eq!(
        heard.header("traceparent").unwrap(),
        format!("00-{TRACE}-{}-01", hex(&sent.span_id))
    );
    assert_eq!(heard.header("tracestate"), Some("host=1"));
    // A call that brings none begins one.
    assert!(
        span("ops.approvals.approve")
            .await
            .parent_span_id
            .is_empty()
    );
}

#[tokio::test]
async fn with_no_exporter_a_well_formed_traceparent_is_passed_on() {
    let front = Front::of(
        Home::with("name: fixture", RECORDS).await,
        Recorder::listening(),
        "",
    )
    .await;
    let (server, good) = (&front.bot.server, format!("00-{TRACE}-{HOST_SPAN}-01"));
    for (given, is_passed) in [
        (good.clone(), true),
        (format!("{}-more", good.replacen("00", "01", 1)), true),
        (format!("{good}-more"), false),
        (good.replacen("00", "ff", 1), false),
        (good.to_uppercase(), false),
        (good.replace(HOST_SPAN, &"0".repeat(16)), false),
        (good.replace("-01", "-é"), false),
        (String::new(), false),
    ] {
        for request in [
            server.request("GET /look"),
            server.rpc_request("tools/call", json!({"name": "look"})),
        ] {
            front.upstream.will([reply(200, "{}")]);
            answer(
                request
                    .header("traceparent", given.as_bytes())
                    .header("baggage", "a=b"),
            )
            .await
            .unwrap();
            let heard = front.upstream.one();
            assert_eq!(
                (heard.header("traceparent"), heard.header("baggage")),
                (is_passed.then_some(&*good), None),
                "{given}"
            );
        }
    }
}

#[tokio::test]
async fn an_exporter_that_cannot_work_stops_only_a_server() {
    let home = Home::with("name: fixture", RECORDS).await;
    let grpc = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:1"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
    ];
    for line in ["admin store migrate", "mock --help"] {
        assert_eq!(run(home.command(line).envs(grpc)).status, 0, "{line}");
    }
    let mut serve = home.serve("http://127.0.0.1:1", "");
    let refused = run(serve.envs(grpc));
    assert!(
        refused.status == 1 && refused.stderr.contains("=http/protobuf"),
        "{refused:?}"
    );
    let gateway = home.start(serve.env("OTEL_TRACES_EXPORTER", "none")).await;
    assert!(!gateway.log().contains("export"));
}
