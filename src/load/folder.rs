//! Relative paths as settings state them, worked out without the disk.

/// The parts of `path` once it is followed from `base`.
pub fn resolve<'a>(base: &[&'a str], path: &'a str) -> Vec<&'a str> {
    let mut parts = base.to_vec();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}

/// The way from one resolved folder to another.
pub fn between(from: &[&str], to: &[&str]) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..");
    let parts: Vec<&str> = up.chain(to.iter().skip(shared).copied()).collect();
    if parts.is_empty() {
        return ".".to_owned();
    }
    parts.join("/")
}

/// Whether a path means the same on every machine.
pub fn is_relative(path: &str) -> bool {
    !path.is_empty()
        && !path.starts_with(['/', '\\', '~'])
        && !path.contains(|c: char| c == ':' || c.is_control())
}
