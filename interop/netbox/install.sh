#!/bin/sh
# Installs NetBox, PostgreSQL and Redis into .tools/netbox, and keeps a dump of NetBox's empty database there.
# Does nothing if they are there. It needs micromamba. The first run takes about ten minutes, most of them in
# NetBox's migrations.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
. "$here/servers.sh"

if [ ! -x "$tools/conda/bin/postgres" ]; then
	micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge \
		python=3.12 postgresql=17 redis-server
fi
if [ ! -x "$tools/venv/bin/netbox" ]; then
	"$tools/conda/bin/python" -m venv --clear "$tools/venv"
	"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check "netbox==$version"
fi
if [ ! -f "$dump" ]; then
	echo "Running NetBox's migrations" >&2
	start_databases
	netbox migrate --no-input --verbosity 0
	pg_dump --format custom --file "$dump.part"
	mv "$dump.part" "$dump"
fi
