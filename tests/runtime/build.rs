//! What the example's own build script makes, for `tested-cli`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let to = std::env::var_os("OUT_DIR").ok_or("Cargo has set no OUT_DIR")?;
    hosting_runtime::generated::assemble("../../generated".as_ref(), to.as_ref())
}
