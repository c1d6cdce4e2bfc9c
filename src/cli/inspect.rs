//! The commands that only print: `list`, `explain`, `schema` and `completions`.

use clap::CommandFactory;
use serde_json::{Map, Value, json};

use super::report::Report;
use super::{Arguments, Shared, project};
use crate::diagnostic::Code;
use crate::failure::Failure;
use crate::{emit, validate};

pub fn list(shared: &Shared, report: &mut Report) -> Result<(), Failure> {
    let (_, compiled) = project::compiled(shared, report)?;
    let (headings, rows) = emit::coverage_table(&compiled.model);
    let objects = rows.iter().map(|row| {
        let cells = headings.iter().zip(row);
        cells
            .map(|(heading, cell)| (heading.to_lowercase().replace(' ', "_"), json!(cell)))
            .collect::<Map<_, _>>()
    });
    let objects: Value = objects.collect();

    let cells = rows.iter().map(|row| {
        row.iter()
            .map(|cell| cell.as_deref().unwrap_or("-"))
            .collect()
    });
    let lines: Vec<Vec<&str>> = [headings.clone()].into_iter().chain(cells).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
    let table = lines.iter().map(|line| {
        let padded = line
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    });
    report.result("operations", objects, table.collect());
    Ok(())
}

pub fn explain(name: &str, report: &mut Report) -> Result<(), Failure> {
    let Some(code) = Code::from_name(name) else {
        let names: Vec<&str> = Code::ALL.iter().map(|code| code.name()).collect();
        return Err(Failure::Usage(format!(
            "there is no code `{name}`; the codes are {}",
            names.join(", ")
        )));
    };
    let page = code.explanation().trim_end().to_owned();
    report.result("explanation", json!(page), page + "\n");
    Ok(())
}

pub fn schema(report: &mut Report) -> Result<(), Failure> {
    report.verbatim(format!("{:#}\n", validate::record_schema()));
    Ok(())
}

pub fn completions(shell: clap_complete::Shell, report: &mut Report) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "opgen", &mut script);
    report.verbatim(String::from_utf8_lossy(&script).into_owned());
    Ok(())
}
