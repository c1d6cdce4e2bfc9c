# shellcheck shell=bash
# Sourced by scripts: starts "$server" on a free loopback port with an empty store, and stops it
# when the script ends. Sets `url`, `scratch` (a temporary folder) and HOSTING_STORE.

scratch=$(mktemp -d)
export HOSTING_STORE=sqlite:$scratch/hosting.db HOSTING_DATA=sqlite:$scratch/hosting-data.db
: >"$scratch/log"
"${server:?}" serve --listen 127.0.0.1:0 2>"$scratch/log" &
server_id=$!
trap 'kill "$server_id" 2>/dev/null && wait "$server_id"; rm -rf "$scratch"' EXIT

until url=$(sed -n 's/^listening on //p' "$scratch/log") && [ -n "$url" ]; do
  kill -0 "$server_id" 2>/dev/null || { cat "$scratch/log" >&2 && exit 1; }
  sleep 0.1
done

# The first string member of this name in the JSON on standard input.
member() {
  grep -o "\"$1\": *\"[^\"]*\"" | sed -n '1s/.*"\([^"]*\)"$/\1/p'
}
