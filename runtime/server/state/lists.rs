//! The lists of tasks, plans, approvals, receipts and spending. Each row passes the check that its
//! id would.

use serde::Deserialize;
use serde_json::{Value, json};

use super::rows;
use crate::calls::{Returned, decode};
use crate::contract::problem::Kind;
use crate::runs::{Intent, Pager, Runs};
use crate::store::{Cursor, Filter, Heading, List, Time};
use crate::{Caller, Problem, plans};

#[derive(Deserialize)]
struct Input {
    id: Option<String>,
    caller: Option<String>,
    operation: Option<String>,
    status: Option<String>,
    since: Option<String>,
    until: Option<String>,
    cursor: Option<String>,
    limit: usize,
}

pub(super) async fn page(runs: &Runs, viewer: &Caller, list: List, input: &Value) -> Returned {
    let input: Input = decode(input)?;
    let limit = input.limit;
    let filter = filter(runs, viewer, list, input)?;
    let mut pager = Pager::new(&runs.access, viewer, filter.clone(), limit);
    while let Some(heading) = pager.offer().await? {
        match row(runs, viewer, &filter, &heading).await {
            Ok(row) => pager.keep(&heading, row),
            Err(refusal) if matches!(refusal.kind(), Some(Kind::NotFound | Kind::Forbidden)) => {}
            Err(problem) => return Err(problem),
        }
    }
    let (rows, next) = pager.finish();
    let name = match list {
        List::Tasks => "tasks",
        List::Plans => "plans",
        List::Approvals => "approvals",
        List::Receipts => "receipts",
        List::Spending => "spending",
    };
    let mut page = json!({name: rows});
    if let Some(next) = next {
        page["next"] = next.text().into();
    }
    Ok(page)
}

fn filter(runs: &Runs, viewer: &Caller, list: List, input: Input) -> Result<Filter, Problem> {
    let time = |pointer: &str, text: Option<String>| {
        let invalid =
            || Problem::invalid_input(pointer, "is not a time such as 2030-01-31T09:30:00Z");
        text.map(|it| Time::parse(&it).ok_or_else(invalid))
            .transpose()
    };
    let since = time("/since", input.since)?;
    let invalid = || Problem::invalid_input("/cursor", "is not the `next` of a page");
    let operations = match input
        .operation
        .as_ref()
        .map(|it| (it, runs.calls.contract.operation(it)))
    {
        None => Vec::new(),
        Some((id, None)) => vec![id.clone()],
        Some((_, Some(op))) if viewer.may_know(op) => {
            [&op.id].into_iter().chain(&op.formerly).cloned().collect()
        }
        // No row has this id, so not even a cursor tells of the operation.
        Some(_) => vec![" ".to_owned()],
    };
    let is_inbox = list == List::Approvals && input.id.is_none();
    let status = input.status.or_else(|| is_inbox.then(|| "pending".into()));
    Ok(Filter {
        list,
        id: input.id,
        caller: input.caller,
        operations,
        status: status.filter(|it| it != "any"),
        since: since.map(|it| if list == List::Spending { it.day() } else { it }),
        until: time("/until", input.until)?,
        after: input
            .cursor
            .map(|it| Cursor::parse(&it).ok_or_else(invalid))
            .transpose()?,
    })
}

/// `not_found` or `forbidden` for one that is left out.
async fn row(runs: &Runs, viewer: &Caller, filter: &Filter, heading: &Heading) -> Returned {
    let (access, store, id) = (&runs.access, &runs.store, &*heading.id);
    let left_out = || Problem::from(Kind::NotFound);
    let row = match filter.list {
        List::Tasks => {
            access
                .admit_to_task(viewer, id, heading.into(), Intent::Read)
                .await?;
            rows::task(runs, &store.run(id).await?.ok_or_else(left_out)?).await?
        }
        List::Plans => {
            let plan = store.plan(id).await?.ok_or_else(left_out)?;
            let wanted = &filter.operations;
            if !wanted.is_empty() && !plan.nodes.iter().any(|it| wanted.contains(&it.operation)) {
                return Err(left_out());
            }
            plans::summary(runs, viewer, &plan, heading.time).await?
        }
        List::Approvals => {
            let approval = store.approval(id).await?.ok_or_else(left_out)?;
            access.admit(viewer, &approval.operation, left_out).await?;
            if !access.may_review(viewer, (&approval).into()).await? {
                return Err(left_out());
            }
            rows::approval(runs, &approval).await?
        }
        List::Receipts => {
            access.admit_party(viewer, heading.into(), left_out).await?;
            rows::receipt(runs, &store.receipt(id).await?.ok_or_else(left_out)?).await?
        }
        List::Spending => {
            access.admit_party(viewer, heading.into(), left_out).await?;
            rows::spending(runs, heading).await?
        }
    };
    // The store does not know every status, and this one may have changed since it was asked.
    let has =
        |status: &str| row["status"] == status || status == "unknown" && row["unknown"] == true;
    match filter.status.as_deref().is_none_or(has) {
        true => Ok(row),
        false => Err(left_out()),
    }
}
