//! Where opgen may write, and compare: never through a link, and never outside the repository.

use std::path::{Path, PathBuf};

use super::OWNED_LIST;
use crate::failure::Failure;
use crate::load::Checkout;

/// `path` as seen from `root`, if no step of the way is a link. `root` itself may be one.
pub fn place(root: &Path, path: &str) -> Result<PathBuf, Failure> {
    let mut place = root.to_owned();
    for part in path.split('/') {
        place.push(part);
        if place.is_symlink() {
            return Err(Failure::Disk(format!(
                "{} is a link, and opgen neither writes nor compares through one; remove the link",
                place.display()
            )));
        }
    }
    Ok(place)
}

/// The place of a folder that a setting sends files to.
pub fn destination(root: &Path, folder: &str) -> Result<PathBuf, Failure> {
    let place = place(root, folder)?;
    let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let real = folder.split('/').fold(real_root, |path, part| match part {
        ".." => path.parent().map_or(path.clone(), Path::to_owned),
        _ => path.join(part),
    });
    let checkout = Checkout::of(root);
    let is_filled = || place.read_dir().is_ok_and(|mut it| it.next().is_some());
    let fault = match checkout.below(&real) {
        Some(_) => return Ok(place),
        None if checkout.is_repository => "is outside the repository",
        // With no repository, nothing says how far the user's own folders reach.
        None if is_filled() && !place.join(OWNED_LIST).is_file() => {
            "is outside the project, and holds files that opgen did not write"
        }
        None => return Ok(place),
    };
    Err(Failure::Disk(format!(
        "the folder {folder} {fault}; name another in opgen.yaml"
    )))
}
