//! Stands in for `s3` in a server that was built without it.

use std::sync::Arc;
use std::time::Duration;

use object_store::ObjectStore;

use crate::StartError;

pub(super) fn open(_: &str, _: Duration) -> Result<Arc<dyn ObjectStore>, StartError> {
    let how = "this server was built without S3; turn on the API crate's `s3` feature";
    Err(StartError(how.into()))
}
