//! Idle, slow and greedy clients hold a bounded number of connections and bytes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;

use super::order;
use crate::server::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, code, eventually};
use crate::support::answer;

const LIVE: &str = "GET /_ops/health/live HTTP/1.1\r\nHost: localhost\r\n\r\n";

async fn serve(flags: &str) -> (Program, Process, Customer) {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve(flags));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    (program, process, ada)
}

fn open(ada: &Customer, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(ada.server.url.trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// The answer to `LIVE`, or what came before the server closed.
fn reply(mut stream: &TcpStream) -> String {
    let (mut all, mut byte) = (String::new(), [0]);
    while !all.ends_with('}') && stream.read(&mut byte).unwrap() == 1 {
        all.push(byte[0].into());
    }
    all
}

fn is_closed(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    !stream
        .read(&mut [0])
        .is_err_and(|it| it.kind() == std::io::ErrorKind::WouldBlock)
}

fn head(ada: &Customer, length: usize) -> String {
    format!(
        "POST /pay HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nIdempotency-Key: slow\r\n\
         Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n",
        ada.token
    )
}

#[tokio::test]
async fn an_idle_connection_has_a_timeout_of_its_own() {
    assert!(hosting_api::runtime::Limits::default().idle_timeout > Duration::from_secs(600));
    let (_program, _process, ada) = serve("--timeout 1s").await;
    let (mut idle, mut dripping) = (open(&ada, LIVE), open(&ada, LIVE));
    assert!(reply(&idle).contains("200 OK") && reply(&dripping).contains("200 OK"));
    dripping.write_all(b"GET /_ops").unwrap();
    assert_eq!(
        (reply(&open(&ada, "")), reply(&dripping)),
        (String::new(), String::new())
    );
    idle.write_all(LIVE.as_bytes()).unwrap();
    assert!(reply(&idle).contains("200 OK"));

    let (_program, _process, ada) = serve("--timeout 10m --idle-timeout 200ms").await;
    let idle = open(&ada, LIVE);
    assert!(reply(&idle).contains("200 OK"));
    assert_eq!(reply(&idle), "");
}

#[tokio::test]
async fn dawdlers_lose_their_places_and_a_running_call_keeps_its_own() {
    let (program, _process, ada) = serve("--max-connections 8 --timeout 10m").await;
    let running = tokio::spawn(answer(ada.request("rotate", "k", order("k", "wait"))));
    program.until_runs(1).await;
    let starts = ["", "GET /_ops", &head(&ada, 100)];
    let dawdlers = Vec::from_iter(starts.iter().cycle().take(18).map(|it| open(&ada, it)));

    assert_eq!(code(ada.call("pay", "new", json!({})).await), "ok");
    assert!(dawdlers.iter().filter(|it| !is_closed(it)).count() <= 6);
    program.release();
    assert!(running.await.unwrap().unwrap()["password"].is_string());
    assert_eq!(program.runs().len(), 2);
}

#[tokio::test]
async fn a_client_that_reads_nothing_is_cut_off() {
    for flags in ["--timeout 1s", "--timeout 10m --max-in-flight 1"] {
        let (_program, _process, ada) = serve(flags).await;
        let requests = LIVE.replace("health/live", "openapi.json").repeat(500);
        let mut deaf = [(); 2].map(|()| open(&ada, &requests));
        eventually(async || deaf.iter_mut().find_map(|it| it.write_all(b"\r\n").err())).await;
        assert_eq!(code(ada.call("pay", "k", json!({})).await), "ok");
    }
}

#[tokio::test]
async fn large_bodies_share_a_bounded_room_and_small_ones_need_none() {
    let (program, _process, ada) = serve("--max-in-flight 1048576 --timeout 10m").await;
    let large = |mode| json!({"mode": mode, "card": "x".repeat(700_000)});
    let holding = tokio::spawn(answer(ada.request("pay", "first", large("wait"))));
    program.until_runs(1).await;

    let mut arguments = large("ok");
    arguments["idempotencyKey"] = "second".into();
    let mcp = ada
        .server
        .rpc_request("tools/call", json!({"name": "pay", "arguments": arguments}));
    let (rest, mcp) = tokio::join!(ada.request("pay", "second", large("ok")).send(), mcp.send());
    for response in [rest.unwrap(), mcp.unwrap()] {
        assert!(
            response.status() == 503 && response.headers()["retry-after"] == "1",
            "{response:?}"
        );
    }
    assert_eq!(code(ada.call("pay", "small", json!({})).await), "ok");
    assert_eq!(program.runs().len(), 2);

    program.release();
    assert_eq!(code(holding.await.unwrap()), "ok");
    assert_eq!(code(ada.call("pay", "second", large("ok")).await), "ok");
}

#[tokio::test]
async fn a_stopping_server_answers_what_has_reached_it() {
    let (_program, mut process, ada) = serve("").await;
    // Frozen, so that the requests are still in the kernel's queues when the signal is heard.
    process.signal("STOP");
    let sent = [(); 20].map(|()| open(&ada, LIVE));
    process.signal("TERM");
    process.signal("CONT");
    for stream in &sent {
        assert!(reply(stream).contains("200 OK"));
    }
    assert_eq!(process.status().await, Some(0));
}

#[tokio::test]
async fn a_body_that_stalls_gives_up_its_room() {
    let (program, _process, ada) = serve("--max-in-flight 1048576 --timeout 10m").await;
    let stalled = open(&ada, &(head(&ada, 1 << 20) + &" ".repeat(20_000)));
    stalled.set_nonblocking(true).unwrap();
    let large = json!({"card": "x".repeat(700_000)});
    eventually(async || {
        assert_eq!(code(ada.call("pay", "k", large.clone()).await), "ok");
        stalled.peek(&mut [0]).ok()
    })
    .await;
    stalled.set_nonblocking(false).unwrap();
    assert!(reply(&stalled).contains("too many large requests"));
    assert_eq!(program.runs().len(), 1);
}

#[tokio::test]
async fn strangers_and_a_greedy_caller_leave_room_for_large_bodies() {
    let (program, process, ada) = serve("--max-in-flight 1048576 --timeout 10m").await;
    let bob = Customer::new(&program, &process.server().await, "--name bob --kind agent");
    let greedy = head(&ada, 1 << 19) + &" ".repeat(20_000);
    let stranger = greedy.replace("/pay", "/mcp").replace(&ada.token, "wrong");
    for (key, start) in [("a", stranger), ("b", greedy)] {
        let _stalled = Vec::from_iter((0..40).map(|_| open(&ada, &start)));
        let large = json!({"card": "x".repeat(100_000)});
        assert_eq!(code(bob.call("pay", key, large).await), "ok");
    }
}
