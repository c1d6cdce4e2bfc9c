//! The console: pages that are the same for every service, and the list that embeds them.

use serde_json::json;

use super::{Defect, Files, template};

/// The SDK's modules that a page has no use for. `node.js` has a stand-in among the console's own.
const UNUSED: [&str; 3] = ["client.js", "follow.js", "node.js"];

pub fn pages(files: &mut Files) -> Result<(), Defect> {
    let (mut pages, mut sdk) = (Files::new(), Files::new());
    template::copy("console", &mut pages);
    template::copy("typescript/runtime", &mut sdk);
    for (path, text) in sdk {
        let name = path.trim_start_matches("typescript/runtime/");
        if name.ends_with(".js") && !UNUSED.contains(&name) {
            pages.insert(format!("console/typescript/{name}"), text);
        }
    }
    let paths = pages.keys().filter_map(|it| it.strip_prefix("console/"));
    let view = json!({"paths": paths.collect::<Vec<_>>()});
    let list = template::render("crate/console.rs", view)?;
    files.insert("console/files.rs".to_owned(), list);
    files.extend(pages);
    Ok(())
}
