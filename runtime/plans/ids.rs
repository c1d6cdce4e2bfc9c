//! What a plan's own id and members give: the keys and ids of its runs, and what is signed.

use serde_json::{Map, Value, json};

use crate::Problem;
use crate::store::{Plan, hash};

pub(super) fn no_plan() -> Problem {
    Problem::not_found("No plan has this id.")
}

/// Says which node a problem is about.
pub(super) fn of_node(node_id: &str, mut problem: Problem) -> Problem {
    let cause = problem.detail().unwrap_or(problem.title());
    problem.0.detail = Some(format!("Node `{node_id}`: {cause}"));
    problem.with_data(json!({"nodeId": node_id}))
}

impl Plan {
    /// No caller's key holds a line break.
    pub(super) fn key_of(&self, node_id: &str) -> String {
        format!("{}\n{node_id}", self.id)
    }

    pub(crate) fn task_of(&self, node_id: &str) -> String {
        let digest = hash(&self.key_of(node_id).into());
        let digits = digest.chars().skip("sha256:".len()).take(32);
        format!("task_{}", String::from_iter(digits))
    }

    /// What the signature covers, besides the id of its key.
    pub(super) fn signed(&self) -> Map<String, Value> {
        let members = [
            ("id", self.id.clone()),
            ("caller", self.owner.name.clone()),
            ("digest", self.digest.clone()),
            ("expiresAt", self.expires_at.rfc3339()),
        ];
        (members
            .into_iter()
            .map(|(name, it)| (name.into(), it.into())))
        .collect()
    }

    pub(super) fn sealed(&self) -> Map<String, Value> {
        let mut sealed = self.signed();
        sealed.insert("keyId".into(), self.key_id.as_str().into());
        sealed.insert("signature".into(), self.signature.as_str().into());
        sealed
    }
}
