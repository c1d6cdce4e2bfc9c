# shellcheck shell=bash
# Sourced: starts a new Gitea on loopback, which is gone when the script ends. Needs micromamba.
# Sets $work, a scratch folder with its description in gitea.json, $gitea_url, and $gitea_token of the user `tester`.
# The processes in $started are ended with it.

tools=$(conda_forge gitea 1.25)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
work=$(mktemp -d) started=()
trap 'kill "${started[@]}" "$(cat "$work/pid")" || true; wait; rm -rf "$work"' EXIT
mkdir -p "$work/custom/conf" "$work/project"
cat >"$work/custom/conf/app.ini" <<END
RUN_USER = $(unprivileged / id -un)
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
END
# A copy, since its user may have no way into this repository.
cp "$tools/gitea" "$work"
chmod -R a+rwX "$work"
gitea() {
  unprivileged "$work" env HOME="$work" GITEA_WORK_DIR="$work" ./gitea "$@"
}
gitea web --pid "$work/pid" >"$work/log" 2>&1 &
gitea_url=http://127.0.0.1:$port
curl --silent --fail --retry 60 --retry-delay 1 --retry-connrefused --output "$work/gitea.json" \
  "$gitea_url/swagger.v1.json" || { tail -n 40 "$work/log" >&2 && exit 1; }
# shellcheck disable=SC2034
gitea_token="token $(gitea admin user create --username tester --email tester@example.com --random-password \
  --must-change-password=false --access-token | sed -n 's/^Access token.* //p')"
