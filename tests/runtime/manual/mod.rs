//! The manual's examples, run. `tests/compiler/manual.rs` holds the pages to this code.

mod embedding;
mod testing;

use std::error::Error;

use hosting_api::runtime::ClientConfig;
use hosting_api::services::{LaunchError, LaunchInput};
use serde_json::json;

use crate::example::Example;
use crate::files::example::photo;
use crate::support::outcome;

#[tokio::test]
async fn the_clis_commands_succeed() {
    let example = Example::start();
    let home = example.data_file().with_file_name("");
    std::fs::write(home.join("photo.png"), photo()).unwrap();
    let pages = [
        include_str!("../../../docs/cli.md"),
        include_str!("../../../docs/files.md"),
    ];
    let lines = pages.into_iter().flat_map(str::lines);
    let commands: Vec<_> = lines.filter_map(|it| it.strip_prefix("hosting ")).collect();
    assert_eq!(commands.len(), 4);
    for command in commands {
        let run = example.cli(&example.agent, command);
        assert_eq!(run.status, 0, "{command}: {}", run.stderr);
    }
    assert!(home.join("out/resized.png").exists());
}

#[tokio::test]
async fn the_rust_client_launches_a_service() -> Result<(), Box<dyn Error>> {
    let example = Example::start();
    let (url, token) = (&example.url, &example.person);
    example.cli(token, "projects create shop --idempotency-key 1");

    let client = hosting_api::Client::new(ClientConfig::new(url).token(token))?;
    let input = LaunchInput {
        project_id: "p1".into(),
        name: "web".into(),
        size: None,
    };
    let task = client.services().launch(&input, "web-1").await?;
    match client.wait(&task).await {
        Ok(service) => println!("{}", service.url),
        Err(LaunchError::ProjectFull(shortfall)) => println!("{} left", shortfall.budget_left),
        Err(other) => return Err(other.into()),
    }

    let listed = outcome(&example.cli(token, "services list p1")).unwrap();
    assert_eq!(listed["services"][0]["status"], json!("active"));
    Ok(())
}
