//! What the search takes for a match, and what it shows of one.

use serde_json::json;

use super::{discovering, names, read};

#[tokio::test]
async fn a_tool_is_found_by_the_forms_that_its_words_take() {
    let records = [
        read(
            "a_report",
            "Sums up. It mentions invoices, among other things.",
        ),
        read("listInvoices", "Shows them all."),
        read(
            "cancel_subscription",
            "Ends a plan, e.g. a yearly one.\nAt once.",
        ),
        read("get_purchase_order", "Shows one\nof them\n\nMore."),
        read("getDNSRecords", "Shows a zone."),
        read("upload", "ファイルを保存します"),
        read("long", &"é".repeat(300)),
    ];
    let server = discovering(&records.concat()).await;
    let search = async |query: &str| {
        server
            .mcp("ops_search", json!({"query": query}))
            .await
            .unwrap()
    };
    let cases: [(&str, &[&str]); 9] = [
        ("INVOICE", &["listInvoices", "a_report"]),
        ("cancelling subscriptions", &["cancel_subscription"]),
        ("subs", &["cancel_subscription"]),
        ("POs", &["get_purchase_order"]),
        ("dns", &["getDNSRecords"]),
        ("保存", &["upload"]),
        (
            "a_report",
            &["a_report", "cancel_subscription", "getDNSRecords"],
        ),
        ("zebra", &[]),
        ("?!", &[]),
    ];
    for (query, expected) in cases {
        let mut found = names(&search(query).await);
        found.get_mut(1..).unwrap_or_default().sort();
        assert_eq!(found, expected, "{query}");
    }
    let long = format!("{}…", "é".repeat(200));
    for (name, summary) in [
        ("cancel_subscription", "Ends a plan, e.g. a yearly one."),
        ("get_purchase_order", "Shows one of them"),
        ("long", &long),
    ] {
        assert_eq!(
            search(name).await["tools"][0],
            json!({"name": name, "summary": summary})
        );
    }
}

#[tokio::test]
async fn a_tool_is_found_by_other_words_and_by_what_it_does() {
    let change = |id: &str| {
        let terms = "effect: mutation, idempotency: none, task: immediate, approval: never, programmatic: direct_only";
        format!(
            "---\n{{id: {id}, description: Does it., {terms}, bindings: {{rest: POST /{id}, mcp: {id}}}}}\n"
        )
    };
    let reads = ["get_invoice", "get_invoice_line", "get_file"].map(|id| read(id, "Does it."));
    let changes = ["create_invoice", "delete_invoice", "update_invoice_title"].map(change);
    let server = discovering(&(reads.concat() + &changes.concat())).await;
    for (query, best) in [
        ("what does invoice 7 say?", "get_invoice"),
        ("please get rid of that bill", "delete_invoice"),
        ("rename invoice 7", "update_invoice_title"),
        ("start an invoice", "create_invoice"),
        ("notes.txt", "get_file"),
    ] {
        let found = server.mcp("ops_search", json!({"query": query})).await;
        assert_eq!(names(&found.unwrap())[0], best, "{query}");
    }
}

#[tokio::test]
async fn any_query_has_one_order_that_pages_divide() {
    let pieces = [
        "get", "Note", "s", " ", "_", "é", "İ", "保", "\0", "ß", "9", "🙂", "ing",
    ];
    let records =
        ["get_note", "getNotes", "note_9", "sing", "get"].map(|id| read(id, "Gets a note."));
    let server = discovering(&records.concat()).await;
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..60 {
        let length = random.usize(..8);
        let query: String = (0..length)
            .map(|_| random.choice(pieces).unwrap())
            .collect();
        let page = async |offset: usize, limit: usize| {
            let arguments = json!({"query": query, "offset": offset, "limit": limit});
            server.mcp("ops_search", arguments).await.unwrap()
        };
        let whole = page(0, 50).await;
        assert_eq!(whole["total"], names(&whole).len());
        let paged = [names(&page(0, 2).await), names(&page(2, 50).await)];
        assert_eq!(paged.concat(), names(&whole), "{query:?}");
    }
}
