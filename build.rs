//! `include_dir` notices a changed file by itself, but not an added one.

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=web");
}
