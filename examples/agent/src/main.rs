//! The example's server. `TIDY_MODEL_URL` names an OpenAI-compatible API, such as `http://127.0.0.1:8081/v1`.

use std::env::var;
use std::process::ExitCode;

use tidy_server::Model;

fn main() -> ExitCode {
    let model = Model {
        url: var("TIDY_MODEL_URL").unwrap_or_default(),
        name: var("TIDY_MODEL").unwrap_or_default(),
        key: var("TIDY_MODEL_KEY").ok(),
    };
    tidy_server::service(model).main()
}
