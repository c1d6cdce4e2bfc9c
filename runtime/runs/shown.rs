//! A run as its caller sees it.

use serde_json::{Value, json};

use crate::TaskStatus;
use crate::calls::Answer;
use crate::contract::problem::Kind;
use crate::store::{Recorded, Run};

/// All that a task's caller sees of it until it asks for the result.
pub(crate) fn view(task: &Run) -> Value {
    let done = task.has_ended();
    let needs_person = task.status() == TaskStatus::AwaitingApproval;
    json!({
        "id": task.id,
        "status": task.status(),
        "done": done,
        "needsPerson": needs_person,
        "pollAfterMs": if done { 0 } else if needs_person { 2000 } else { 500 },
    })
}

/// What a call of this run is answered with now.
pub(super) fn answer_of(run: Run, replayed: bool) -> Answer {
    let ending = run.ending();
    let result = match ending {
        _ if run.is_task() => Ok(view(&run)),
        Some((Recorded::Output(output), _)) => Ok(output.clone()),
        Some((Recorded::Problem(problem), _)) => Err(problem.clone()),
        None => return Err(Kind::InProgress.into()).into(),
    };
    Answer {
        items: None,
        result,
        receipt: ending.and_then(|(_, receipt)| receipt.map(str::to_owned)),
        replayed,
    }
}
