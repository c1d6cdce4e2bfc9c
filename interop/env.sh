# shellcheck shell=bash
# Sourced by each check: goes to the repository's root and puts the installed tools on the PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit
PATH=$root/target/interop/python/bin:$root/node_modules/.bin:$PATH
export NO_PROXY=127.0.0.1 PYTHONDONTWRITEBYTECODE=1

# Builds one of the workspace's programs and prints its path. Building as `cargo test` does keeps
# the dependencies' features the same, so that none is compiled again.
built() {
  cargo test --quiet --workspace --no-run &&
    realpath "${CARGO_TARGET_DIR:-target}/debug/$1"
}
