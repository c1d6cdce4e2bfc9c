//! Stands in for `multipart` in a server that was built without it. Records that need it don't start.

use http::request::Parts;

use super::engine::Engine;
use super::incoming::Pieces;
use crate::calls::Space;
use crate::contract::{Contract, Descriptor, Encoding};
use crate::{Caller, Problem, StartError};

pub(super) fn require_support(contract: &Contract) -> Result<(), StartError> {
    let mut routes = contract.operations.iter().filter_map(Descriptor::rest);
    match routes.any(|it| it.takes(Encoding::Multipart)) {
        true => Err(StartError(
            "the records have a multipart body; turn on the runtime's `multipart` feature".into(),
        )),
        false => Ok(()),
    }
}

pub(super) async fn as_form(
    _: &Engine,
    _: (&Descriptor, &Caller),
    _: &Parts,
    _: Pieces<'_>,
) -> Result<(String, Space), Problem> {
    Err(Problem::not_implemented())
}
