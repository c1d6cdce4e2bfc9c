//! Stands in for `login` in a CLI that was built without it. Only a service with `oauth` asks for it.

use clap::{Arg, ArgMatches};

use super::console::Console;
use crate::contract::ServiceInfo;
use crate::{ClientConfig, Problem};

pub(super) fn arguments() -> Vec<Arg> {
    Vec::new()
}

pub(super) fn with_saved(
    config: ClientConfig,
    _: &ServiceInfo,
    _: &Console,
) -> Result<ClientConfig, Problem> {
    Ok(config)
}

pub(super) async fn sign_in(
    _: &ServiceInfo,
    _: &str,
    _: &ArgMatches,
    _: &mut Console<'_>,
) -> Result<(), Problem> {
    Err(Problem::not_implemented())
}

pub(super) async fn sign_out(_: &ServiceInfo, _: &str, _: &mut Console<'_>) -> Result<(), Problem> {
    Err(Problem::not_implemented())
}
