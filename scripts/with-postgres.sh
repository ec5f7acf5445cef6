#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL server, for example: scripts/with-postgres.sh npm run test:system
# The command gets the server's address in HAWSER_TEST_POSTGRES. To restart the server it can run:
# "$HAWSER_TEST_POSTGRES_RUN" pg_ctl restart -l log
set -euo pipefail

if [ $# -eq 0 ]; then
  echo "Usage: $0 <command> [arguments]" >&2
  exit 2
fi

initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
if [ ! -x "$initdb" ]; then
  echo "PostgreSQL's initdb was not found. Install the server (Debian: apt-get install postgresql), or add it to PATH." >&2
  exit 1
fi
bin=$(dirname "$initdb")

dir=$(mktemp -d "${TMPDIR:-/tmp}/hawser-postgres.XXXXXX")

# Runs one of the server's programs on this server. PostgreSQL refuses to run as root.
server="$dir/server"
cat >"$server" <<SCRIPT
#!/usr/bin/env bash
cd $(printf %q "$dir")
export PGDATA=data PATH=$(printf %q "$bin:$PATH")
[ "\$(id -u)" -ne 0 ] || set -- setpriv --reuid=nobody --regid="\$(id -g nobody)" --clear-groups "\$@"
exec "\$@"
SCRIPT
chmod +x "$server"

# Shows the output only of a step that fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    cat "$dir/log" >&2 2>/dev/null
    return 1
  }
}

clean_up() {
  "$server" pg_ctl stop -m immediate >/dev/null 2>&1 || true
  rm -rf "$dir"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

password=$(node -p 'crypto.randomUUID()')
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
echo "$password" >"$dir/password"
if [ "$(id -u)" -eq 0 ]; then chown -R nobody "$dir"; fi

quietly "$server" initdb -U hawser --pwfile=password --auth=scram-sha-256 -E UTF8 --no-locale --no-sync
cat >>"$dir/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
CONF
quietly "$server" pg_ctl start -l log

HAWSER_TEST_POSTGRES="postgres://hawser:$password@127.0.0.1:$port/postgres" HAWSER_TEST_POSTGRES_RUN="$server" "$@"
