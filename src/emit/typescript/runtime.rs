//! The SDK's runtime: `web/sdk`, with the table of problems that the Rust runtime has.

use opgen::contract::problem::Kind;
use serde_json::json;

use super::text;
use crate::emit::{Defect, Files, template};
use crate::model::Effect;

pub fn copy(folder: &str, files: &mut Files) -> Result<(), Defect> {
    template::copy(&template::WEB, "sdk", folder, files);
    let kinds = Kind::ALL.iter().map(|it| it.row());
    let kinds = Vec::from_iter(kinds.map(|it| (it.code, it.status, text::string(it.title))));
    let by_status = Effect::WORDS.iter().map(|&(word, effect)| {
        let usual = |status| Kind::of_status(if status > 500 { 500 } else { 0 }, effect);
        let all = (400..600).map(|status| (status, Kind::of_status(status, effect)));
        let listed = all.filter(|(status, kind)| *kind != usual(*status));
        (
            word,
            Vec::from_iter(listed.map(|(status, kind)| (status, kind.row().code))),
        )
    });
    let view = json!({"kinds": kinds, "by_status": Vec::from_iter(by_status)});
    for name in ["codes.js", "codes.d.ts"] {
        let text = template::render(&format!("typescript/{name}"), &view)?;
        files.insert(format!("{folder}/{name}"), text);
    }
    Ok(())
}
