//! A toolbox's artifacts, which a call may name by their labels.

use serde_json::{Map, Value, json};

use super::Toolbox;
use crate::contract::Descriptor;
use crate::wire::artifacts::{UPLOAD, likely_places, of_output};
use crate::{Artifact, Problem};

impl Toolbox {
    /// Keeps a file, such as one that the user attached, for the model to name by `label`.
    pub async fn add_file(
        &mut self,
        label: &str,
        media_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<Artifact, Problem> {
        let writer = self
            .engine
            .writer(&self.caller, (UPLOAD, 0), label, media_type);
        let mut writer = writer.await?;
        writer.write(content.as_ref()).await?;
        let artifact = writer.finish().await?;
        self.add_artifact(label, artifact.clone());
        Ok(artifact)
    }

    /// Lets the model name an artifact by `label`. Each call still checks that its caller may.
    pub fn add_artifact(&mut self, label: &str, artifact: Artifact) {
        self.artifacts.insert(label.to_owned(), artifact);
    }

    /// The newest artifact of this label: one that was added, or one from a call's output.
    pub fn artifact(&self, label: &str) -> Option<&Artifact> {
        self.artifacts.get(label)
    }

    /// The content of the artifact of this label, in memory.
    pub async fn read_file(&self, label: &str) -> Result<Vec<u8>, Problem> {
        let missing = || Problem::not_found("No artifact has this label.");
        let id = &self.artifact(label).ok_or_else(missing)?.id;
        self.engine.download(&self.caller, id).await?.whole().await
    }

    /// A model writes a label as `{"id": …}`, as `{"label": …}` or bare.
    pub(super) fn replace_labels(&self, op: &Descriptor, input: &mut Map<String, Value>) {
        let mut whole = Value::Object(std::mem::take(input));
        for place in likely_places(self.engine.contract, &op.input_schema, &whole) {
            let Some(slot) = whole.pointer_mut(&place) else {
                continue;
            };
            let name = slot.get("id").or(slot.get("label")).unwrap_or(slot);
            if let Some(artifact) = name.as_str().and_then(|it| self.artifacts.get(it)) {
                *slot = json!({"id": artifact.id});
            }
        }
        if let Value::Object(members) = whole {
            *input = members;
        }
    }

    pub(super) fn keep_artifacts(&mut self, op: &Descriptor, output: &Value) {
        let made = of_output(self.engine.contract, op, output).into_iter();
        (self.artifacts).extend(made.map(|it| (it.label.clone(), it)));
    }
}
