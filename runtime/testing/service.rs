//! A whole service in a test's own process, and a context for a handler alone.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::app::{Everyone, KnownCallers};
use crate::calls::{Endpoint, Interface, Request, request_id};
use crate::contract::problem::Kind;
use crate::contract::{Auth, Idempotency};
use crate::operation::{Documents, Operation, OperationError};
use crate::server::{Scratch, untyped_mock};
use crate::{Caller, Context, Problem, Service, StartError, Worker};

/// A service with its real handlers, policy and rules, a throwaway store and no listener. Its
/// worker runs until it is dropped.
pub struct TestService {
    worker: Worker,
    known: KnownCallers,
    scratch: Arc<Scratch>,
    working: Option<AbortOnDropHandle<()>>,
}

/// What the generated `test_context` gives.
#[doc(hidden)]
pub async fn context<I, O, E>(
    documents: Documents,
    operation: Operation<I, O, E>,
    caller: Caller,
) -> Result<Context, Problem> {
    let mut mock = untyped_mock(documents.into());
    if mock.contract().map_err(Problem::internal)?.service.auth != Auth::None {
        mock = mock
            .authenticator(Everyone(caller.clone()))
            .tenants(caller.tenant().is_some());
    }
    let service = TestService::idle(mock).await.map_err(Problem::internal)?;
    let endpoint = service.endpoint(operation.id)?;
    Ok(service
        .worker
        .context(endpoint, caller, service.scratch.clone()))
}

impl TestService {
    pub async fn start(service: Service) -> Result<Self, StartError> {
        let mut service = Self::idle(service).await?;
        let working = Worker(Arc::clone(&service.worker.0)).run(std::future::pending());
        service.working = Some(AbortOnDropHandle::new(tokio::spawn(working)));
        Ok(service)
    }

    async fn idle(service: Service) -> Result<Self, StartError> {
        let known = KnownCallers::default();
        let (worker, scratch) = service.start_in_test(Arc::clone(&known)).await?;
        Ok(Self {
            worker,
            known,
            scratch: Arc::new(scratch),
            working: None,
        })
    }

    /// Gives `admin()`, `jobs()` and `toolboxes()`.
    pub fn worker(&self) -> &Worker {
        &self.worker
    }

    /// Calls an operation or a job as `caller`, and follows a task to its result. One that needs a
    /// `key` and is given none gets a new one.
    ///
    /// A call that waits for a person is `approval_required`. Approve it, and repeat it with its key.
    pub async fn call<I: Serialize, O: DeserializeOwned, E: OperationError>(
        &self,
        caller: &Caller,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<O, E> {
        let typed = async {
            let input = serde_json::to_value(input).map_err(Problem::internal)?;
            let output = self.call_json(caller, operation.id, input, key).await?;
            serde_json::from_value(output).map_err(Problem::internal)
        };
        typed.await.map_err(E::from_problem)
    }

    /// Like [`call`](Self::call), by an id such as `ops.approvals.approve`. A stream is gathered.
    pub async fn call_json(
        &self,
        caller: &Caller,
        operation: &str,
        input: Value,
        key: Option<&str>,
    ) -> Result<Value, Problem> {
        let (endpoint, caller) = (self.endpoint(operation)?, self.introduce(caller)?);
        let needs_key = endpoint.descriptor().policy.idempotency == Idempotency::Required;
        let key = key
            .map(str::to_owned)
            .or_else(|| needs_key.then(request_id::new));
        let answer = self.send(endpoint, &caller, input, key).await?;
        if !endpoint.duties.is_task {
            return Ok(answer);
        }
        loop {
            match self
                .worker
                .0
                .state
                .answer("ops.tasks.result", &caller, &json!({"id": answer["id"]}))
                .await
            {
                Ok(mut result) => {
                    return Problem::own(&result["problem"])
                        .map_or_else(|| Ok(result["output"].take()), Err);
                }
                Err(problem) if problem.kind() != Some(Kind::InProgress) => return Err(problem),
                Err(problem) => {
                    if let Some(id) = problem.awaited_approval() {
                        let data = json!({"approvalId": id, "taskId": answer["id"]});
                        return Err(Problem::from(Kind::ApprovalRequired).with_data(data));
                    }
                }
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Keeps a file of the caller's, as an upload does.
    #[cfg(feature = "artifacts")]
    pub async fn upload(
        &self,
        caller: &Caller,
        label: &str,
        media_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<crate::Artifact, Problem> {
        self.toolbox(caller)?
            .add_file(label, media_type, content)
            .await
    }

    /// The content of a file that the caller may see.
    #[cfg(feature = "artifacts")]
    pub async fn download(
        &self,
        caller: &Caller,
        file: &crate::Artifact,
    ) -> Result<Vec<u8>, Problem> {
        let files = self.worker.0.state.files.kept()?;
        crate::files::download(files, &self.introduce(caller)?, &file.id)
            .await?
            .whole()
            .await
    }

    #[cfg(feature = "artifacts")]
    fn toolbox(&self, caller: &Caller) -> Result<crate::Toolbox, Problem> {
        self.worker
            .toolboxes()
            .open(self.introduce(caller)?, [""; 0])
    }

    fn endpoint(&self, id: &str) -> Result<&Arc<Endpoint>, Problem> {
        (self.worker.0.calls.endpoint(id))
            .ok_or_else(|| Problem::internal(format!("`{id}` is no operation of this service")))
    }

    /// The caller as the service would know it, with a credential by which its tasks find it again.
    fn introduce(&self, caller: &Caller) -> Result<Caller, Problem> {
        let calls = &self.worker.0.calls;
        if calls.contract.service.auth == Auth::None {
            return Ok(Caller::anonymous());
        }
        let mut caller = calls.app.tenancy.vet(caller.clone())?;
        if caller.credential_id() == caller.name() {
            let id = json!([
                caller.tenant(),
                caller.name(),
                caller.kind(),
                caller.scopes()
            ]);
            caller = caller.with_credential_id(id.to_string());
        }
        let mut known = self.known.lock().map_err(Problem::internal)?;
        known.insert(caller.credential_id().to_owned(), caller.clone());
        Ok(caller)
    }

    async fn send(
        &self,
        endpoint: &Arc<Endpoint>,
        caller: &Caller,
        input: Value,
        key: Option<String>,
    ) -> Result<Value, Problem> {
        let request = Request {
            id: request_id::new(),
            interface: endpoint
                .descriptor()
                .rest()
                .map_or(Interface::Handler, |_| Interface::Rest),
            caller: Some(caller.clone()),
            input: super::stage::fields(input),
            key,
            trace: None,
            watcher: None,
            origin: Default::default(),
            space: Default::default(),
        };
        let answer = self.worker.0.call(endpoint, request).await;
        match answer.items {
            Some(items) => crate::tools::gather(items).await,
            None => answer.result,
        }
    }
}
