# shellcheck shell=bash
# Sourced by each check: goes to the repository's root and puts the installed tools on the PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root" || exit
PATH=$root/target/interop/python/bin:$root/node_modules/.bin:$PATH
export NO_PROXY=127.0.0.1 PYTHONDONTWRITEBYTECODE=1

# Builds one of the workspace's programs and prints its path. Building as `cargo test` does keeps
# the dependencies' features the same, so that none is compiled again.
built() {
  cargo test --quiet --workspace --no-run &&
    realpath "${CARGO_TARGET_DIR:-target}/debug/$1"
}

# conda_forge PACKAGE VERSION: installs it unless it is there, and prints its folder of programs.
conda_forge() {
  local prefix=$root/target/interop/$1-$2
  [ -d "$prefix/bin" ] ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1=$2" >&2 &&
    echo "$prefix/bin"
}

# unprivileged FOLDER COMMAND…: for a server that refuses to run as root.
unprivileged() {
  if [ "$EUID" = 0 ]; then
    (cd "$1" && setpriv --reuid nobody --regid nogroup --clear-groups "${@:2}")
  else
    (cd "$1" && "${@:2}")
  fi
}

# tsc, strictly, on a program for Node.
tsc_node() {
  tsc --strict --skipLibCheck --types node --module nodenext "$@"
}

# apt_install PACKAGE…
apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$EUID" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

# The browser that CHROMIUM names, or the one on the PATH, or else Debian's, which it installs.
chromium_path() {
  [ -n "${CHROMIUM:-}" ] || command -v chromium >/dev/null || apt_install chromium
  command -v "${CHROMIUM:-chromium}"
}
