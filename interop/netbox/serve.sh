#!/bin/sh
# Usage: serve.sh PORT. Runs NetBox on that port of 127.0.0.1, with what seed.py makes, until it is told to end.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
. "$here/servers.sh"

start_databases
pg_restore --dbname netbox "$dump"
export DJANGO_SETTINGS_MODULE=netbox.settings PYTHONDONTWRITEBYTECODE=1
python "$here/seed.py"
# The worker delivers webhooks.
netbox rqworker --verbosity 0 &
started="$! $started"
gunicorn --bind "127.0.0.1:$1" --workers 2 --timeout 300 --log-level warning --no-control-socket netbox.wsgi &
started="$! $started"
wait $!
