#!/usr/bin/env bash
# Runs a command beside a throwaway Prosody (XMPP) server, for example: scripts/with-prosody.sh npm test
# The server listens on loopback alone and talks to no other server. The command gets its address in HAWSER_TEST_XMPP,
# and in HAWSER_TEST_XMPP_PASSWORD the password of its accounts: bot, ann and bob at localhost.
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "Usage: $0 <command> [arguments]" >&2
  exit 2
fi

if ! command -v prosody >/dev/null; then
  echo "Prosody was not found. Install it (Debian: apt-get install prosody), or add it to PATH." >&2
  exit 1
fi

dir=$(mktemp -d "${TMPDIR:-/tmp}/hawser-prosody.XXXXXX")
server=

clean_up() {
  if [ -n "$server" ] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$dir"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

fail() {
  echo "$1" >&2
  cat "$dir/log" >&2
  exit 1
}

password=$(node -p 'crypto.randomUUID()')
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
mkdir "$dir/data" "$dir/certs"
cat >"$dir/prosody.cfg.lua" <<CONF
data_path = "$dir/data"
log = { info = "*console" }
interfaces = { "127.0.0.1" }
c2s_ports = { $port }
s2s_ports = {}
modules_enabled = { "roster", "saslauth", "smacks" }
modules_disabled = { "s2s", "s2s_auth_certs" }
c2s_require_encryption = false
authentication = "internal_hashed"
-- Every test logs in afresh, and the client hashes slowly.
default_iteration_count = 1
VirtualHost "localhost"
CONF

# Prosody refuses to run as root.
as_user=()
if [ "$(id -u)" -eq 0 ]; then
  chown -R nobody "$dir"
  as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

for account in bot ann bob; do
  "${as_user[@]}" prosodyctl --config "$dir/prosody.cfg.lua" register "$account" localhost "$password" >>"$dir/log" 2>&1 ||
    fail "Prosody could not register $account."
done
"${as_user[@]}" prosody --config "$dir/prosody.cfg.lua" -F >>"$dir/log" 2>&1 &
server=$!

for ((tries = 0; ; tries++)); do
  if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then break; fi
  if ((tries == 300)) || ! kill -0 "$server" 2>/dev/null; then fail "Prosody did not start."; fi
  sleep 0.1
done

HAWSER_TEST_XMPP="xmpp://127.0.0.1:$port" HAWSER_TEST_XMPP_PASSWORD="$password" "$@"
