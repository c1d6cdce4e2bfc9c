//! The console: pages that are the same for every service, the SDK's names, and the list that embeds them.

use serde_json::json;

use super::{Defect, Files, template, typescript};
use crate::model::Contract;

/// The SDK's modules that a page has no use for. `node.js` has a stand-in among the console's own.
const UNUSED: [&str; 3] = [
    "console/sdk/api.js",
    "console/sdk/client.js",
    "console/sdk/follow.js",
];

pub fn pages(public: &Contract, files: &mut Files) -> Result<(), Defect> {
    let mut pages = Files::new();
    typescript::runtime::copy("console/sdk", &mut pages)?;
    pages.retain(|path, _| path.ends_with(".js") && !UNUSED.contains(&path.as_str()));
    template::copy(&template::WEB, "console", "console", &mut pages);
    let methods = serde_json::to_string_pretty(&typescript::paths::renamed(&public.operations))?;
    pages.insert("console/methods.json".to_owned(), methods + "\n");
    let paths = pages.keys().filter_map(|it| it.strip_prefix("console/"));
    let view = json!({"paths": paths.collect::<Vec<_>>()});
    let list = template::render("crate/console.rs", view)?;
    files.insert("console/files.rs".to_owned(), list);
    files.extend(pages);
    Ok(())
}
