#!/bin/sh
# Installs Salt and NAPALM, at the versions in requirements.txt, into .tools/salt. Does nothing if they are there.
# PYTHON names the interpreter to use. Otherwise it is Python 3.10, which Salt 3006 ships with, or else python3.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
venv=$(dirname "$here")/.tools/salt
requirements=$here/requirements.txt
stamp=$venv/installed

fail() {
	echo "interop/setup.sh: $*" >&2
	exit 1
}

# Being on PATH is not enough: pyenv puts a python3.10 there that fails unless that version is selected.
is_python310() {
	"$1" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 10))' 2>/dev/null
}

find_python() {
	if is_python310 python3.10; then
		echo python3.10
		return
	fi
	pyenv_root=$(pyenv root 2>/dev/null || echo "${PYENV_ROOT:-${HOME:-}/.pyenv}")
	for candidate in "$pyenv_root"/versions/3.10*/bin/python; do
		if is_python310 "$candidate"; then
			echo "$candidate"
			return
		fi
	done
	echo python3
}

# A virtual environment holds its own path, so one that has been moved is out of date too.
describe_install() {
	echo "$venv"
	"$python" -c 'import sys; print(sys.base_prefix, sys.version)'
	cat "$requirements"
}

python=${PYTHON:-$(find_python)}
"$python" -c '' 2>/dev/null || fail "cannot run $python: install Python 3.10, or name an interpreter in PYTHON"
if [ -f "$stamp" ] && [ "$(describe_install)" = "$(cat "$stamp")" ]; then
	exit 0
fi

version=$("$python" --version)
advice="if $version is the cause, install Python 3.10 or name it in PYTHON"
echo "Installing Salt and NAPALM into $venv with $version" >&2
"$python" -m venv --clear "$venv" || fail "$python cannot create a virtual environment: install its venv module"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --requirement "$requirements" ||
	fail "pip could not install $requirements; $advice"
"$venv/bin/python" -c 'import napalm.eos, salt.master, salt.metaproxy.proxy, salt.proxy.napalm, salt.utils.templates' ||
	fail "Salt or NAPALM does not load; $advice"
describe_install >"$stamp"
