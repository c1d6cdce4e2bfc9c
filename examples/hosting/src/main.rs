//! The example's server. Its projects are kept in the file that `HOSTING_DATA` names.

use std::process::ExitCode;

fn main() -> ExitCode {
    let data = std::env::var_os("HOSTING_DATA").unwrap_or("hosting.json".into());
    hosting_server::service(data).main()
}
