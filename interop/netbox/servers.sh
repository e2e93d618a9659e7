# What install.sh and serve.sh share. PostgreSQL and Redis listen only on sockets in a temporary folder.

version=4.7.3
tools=$(cd "$here/../.." && mkdir -p .tools && cd -P .tools && pwd)/netbox-$version
dump=$tools/empty.dump
PATH=$tools/venv/bin:$tools/conda/bin:$PATH

# start_databases starts both, empty. They, and the processes added to $started, end with the script.
start_databases() {
	NETBOX_ROOT=$(mktemp -d /tmp/goproxy-netbox.XXXXXX)
	export NETBOX_ROOT PGHOST="$NETBOX_ROOT" PGUSER=netbox PGDATABASE=netbox
	started=
	trap 'kill -INT $started 2>/dev/null; wait; rm -rf "$NETBOX_ROOT"' EXIT
	trap 'exit 1' INT TERM HUP
	cp -R "$here/conf" "$NETBOX_ROOT/conf"

	# PostgreSQL does not run as root.
	unprivileged=
	if [ "$(id -u)" = 0 ]; then
		chown nobody "$NETBOX_ROOT"
		unprivileged="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
	fi
	$unprivileged initdb --pgdata "$NETBOX_ROOT/data" --username netbox --auth trust --encoding UTF8 --no-sync >/dev/null
	$unprivileged postgres -D "$NETBOX_ROOT/data" -k "$NETBOX_ROOT" -h '' -F -c log_min_messages=fatal &
	started="$started $!"
	redis-server --port 0 --unixsocket "$NETBOX_ROOT/redis.sock" --save '' --loglevel warning >/dev/null &
	started="$started $!"

	tries=0
	until pg_isready --quiet --dbname postgres; do
		tries=$((tries + 1))
		[ $tries -lt 300 ] || { echo "PostgreSQL did not start" >&2; exit 1; }
		sleep 0.2
	done
	createdb netbox
}
