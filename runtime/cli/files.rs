//! Files on the command line: `@FILE` uploads one, and `--save-to` downloads an output's.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::Console;
use super::console::usage;
use crate::contract::{Contract, Descriptor, Encoding};
use crate::types::local::Contents;
use crate::wire::artifacts::{ID_PREFIX, likely_places, of_output};
use crate::{Artifact, Client, Problem};

/// Leaves room for a number within the 255 bytes that file systems take.
const NAME_BYTES: usize = 200;
const EXTENSION_BYTES: usize = 16;

/// Turns `@FILE` and bare ids in the `typed` fields into references, and gives those files.
///
/// `--input-json` is left alone: it may be a stranger's data, which must not name local files.
pub(super) fn attach(
    contract: &Contract,
    op: &Descriptor,
    input: &mut Map<String, Value>,
    typed: &[&str],
    dry_run: bool,
) -> Result<Contents, Problem> {
    let mut contents = Contents::new();
    let text_body = op
        .rest()
        .filter(|it| it.encoding == Encoding::Text)
        .and_then(|it| it.body.as_ref());
    for (name, value) in input.iter_mut().filter(|it| typed.contains(&it.0.as_str())) {
        if let Some(path) = value
            .as_str()
            .and_then(|it| it.strip_prefix('@'))
            .filter(|_| text_body == Some(name))
        {
            *value = fs::read_to_string(path)
                .map_err(|error| usage(format!("{path}: {error}")))?
                .into();
            continue;
        }
        for place in likely_places(contract, &op.input_schema["properties"][name], value) {
            let Some(slot) = value.pointer_mut(&place) else {
                continue;
            };
            let text = slot.as_str().unwrap_or_default();
            *slot = match text.strip_prefix('@') {
                Some(path) if dry_run => json!({"id": format!("(the upload of {path})")}),
                Some(path) => {
                    let file = Artifact::from_path(path);
                    let reference = json!(file);
                    contents.extend(file.held.0.map(|it| (file.id, it)));
                    reference
                }
                None if text.starts_with(ID_PREFIX) => json!({"id": text}),
                None => continue,
            };
        }
    }
    Ok(contents)
}

/// Writes a file's bytes to the standard output.
pub(super) async fn print(
    client: &Client,
    file: &Artifact,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    struct Patient<'a, 'c>(&'a mut Console<'c>);
    impl io::Write for Patient<'_, '_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0
                .write(bytes)
                .map(|()| bytes.len())
                .map_err(io::Error::other)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    client.download(file, &mut Patient(console)).await
}

/// Comes before the call, so that nothing is paid for whose files have nowhere to go.
pub(super) fn prepare(folder: &str) -> Result<(), Problem> {
    let made = fs::create_dir_all(folder).and_then(|()| Partial::create(Path::new(folder)));
    made.map(drop)
        .map_err(|error| usage(format!("`--save-to`: {folder}: {error}")))
}

/// Saves the response's `body` and each artifact of `output`, and says on stderr where it is.
pub(super) async fn save(
    client: &Client,
    (op, output): (&Descriptor, &Value),
    body: Option<Artifact>,
    folder: &str,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    let unsaved = |error: io::Error| {
        Problem::internal(format!(
            "The call ran, but {folder} can't take its file: {error}"
        ))
    };
    let mut others = of_output(client.contract(), op, output);
    others.retain(|it| body.as_ref().is_none_or(|body| body.id != it.id));
    for artifact in body.into_iter().chain(others) {
        let (partial, mut file) = Partial::create(Path::new(folder)).map_err(unsaved)?;
        client.download(&artifact, &mut file).await?;
        drop(file);
        let path = partial.keep_as(&file_name(&artifact)).map_err(unsaved)?;
        console.tell(json!({"artifactId": artifact.id, "savedTo": path.to_string_lossy()}));
    }
    Ok(())
}

/// A download that has no name yet. Dropped, it is gone.
struct Partial(PathBuf);

impl Partial {
    fn create(folder: &Path) -> io::Result<(Self, File)> {
        let path = folder.join(format!(".{}.part", uuid::Uuid::new_v4().simple()));
        let file = File::create_new(&path)?;
        Ok((Self(path), file))
    }

    /// Takes `name`, or else `name-2` and so on: whatever is there, even a link, stays as it is.
    fn keep_as(self, (stem, extension): &(String, String)) -> io::Result<PathBuf> {
        let mut path = self.0.with_file_name(format!("{stem}{extension}"));
        for number in 2_u64.. {
            match File::create_new(&path) {
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
            path.set_file_name(format!("{stem}-{number}{extension}"));
        }
        fs::rename(&self.0, &path)?;
        Ok(path)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _renamed_already = fs::remove_file(&self.0);
    }
}

/// The stem and the extension of a name that is no path, option, hidden file or Windows device.
fn file_name(artifact: &Artifact) -> (String, String) {
    let last = artifact
        .label
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    let plain = |c: char| c.is_alphanumeric() || " ._-+,()@=".contains(c);
    let name: String = last
        .chars()
        .map(|c| if plain(c) { c } else { '_' })
        .collect();
    let name = name.trim_matches(['.', ' ', '-']);
    let dot = name
        .rfind('.')
        .filter(|at| name.len() - at <= EXTENSION_BYTES);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(NAME_BYTES)];
    let first = stem
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_uppercase();
    let device = matches!(&*first, "CON" | "PRN" | "AUX" | "NUL")
        || matches!(first.strip_suffix(char::is_numeric), Some("COM" | "LPT"));
    let stem = match stem {
        "" => "file".to_owned(),
        _ if device => format!("_{stem}"),
        _ => stem.to_owned(),
    };
    (stem, extension.to_owned())
}
