//! The example's server. Its own data is in the database that `HOSTING_DATA` names.

use std::process::ExitCode;

fn main() -> ExitCode {
    let data = std::env::var("HOSTING_DATA").unwrap_or("sqlite:hosting-data.db".into());
    hosting_server::service(data).main()
}
