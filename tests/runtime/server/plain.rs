//! A plain tool call, which skips rmcp's transport, is answered exactly as that would.

use serde_json::{Value, json};

use crate::support::{Server, echo};

const RECORDS: &str = "
id: say
effect: read
inputSchema: {type: object, properties: {word: string}}
outputSchema: {type: object}
bindings: {rest: POST /say, mcp: say}
";
const VERSIONS: [&str; 4] = ["2025-06-18", "2025-11-25", "2026-07-28", "2031-01-01"];

async fn reply(
    server: &Server,
    accept: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> (u16, String) {
    let request = server
        .request("POST /mcp")
        .header("accept", accept)
        .body(body.to_owned());
    let request = headers
        .iter()
        .fold(request, |it, (name, value)| it.header(*name, *value));
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn both_ways_give_the_same_bytes() {
    let (server, mut random) = (echo(RECORDS).await, fastrand::Rng::with_seed(8));
    let mut successes = [0, 0];
    for _ in 0..600 {
        let version = *random.choice(&VERSIONS).unwrap();
        let is_newer = version >= VERSIONS[2];
        let mut message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
            "params": {"name": "say", "arguments": {"word": "hi"}}});
        let mut headers = vec![
            ("content-type", "application/json"),
            ("mcp-protocol-version", version),
        ];
        if is_newer != (random.u8(..10) == 0) {
            headers.extend([("mcp-method", "tools/call"), ("mcp-name", "say")]);
            message["params"]["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let odd = json!([null, 1.5, -3, "", "say\n", "other", [], {}, {"word": 1}, u64::MAX]);
        let odd: Value = random.choice(odd.as_array().unwrap()).unwrap().clone();
        let header = random.usize(..headers.len());
        match random.u8(..14) {
            0 => drop(headers.remove(header)),
            1 => headers.push(headers[header]),
            2 => headers[header].1 = "other",
            3..6 => message[random.choice(["jsonrpc", "id", "method", "more"]).unwrap()] = odd,
            6..9 => {
                message["params"][random
                    .choice(["name", "arguments", "_meta", "task"])
                    .unwrap()] = odd
            }
            9 => message["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = odd,
            10 => message["params"] = json!(["say", {"word": "hi"}, null]),
            _ => {}
        }
        let body = message.to_string();
        let plain = reply(
            &server,
            "application/json, text/event-stream",
            &headers,
            &body,
        )
        .await;
        // A weight changes nothing, but is left to rmcp.
        let other = reply(
            &server,
            "application/json;q=1, text/event-stream",
            &headers,
            &body,
        )
        .await;
        assert_eq!(plain, other, "{headers:?} {body}");
        successes[usize::from(is_newer)] += usize::from(plain.1.contains("structuredContent"));
    }
    assert!(successes.iter().all(|it| *it > 30), "{successes:?}");
}
