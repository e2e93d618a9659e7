#!/bin/sh
# Usage: install-servers.sh [FOLDER]
# Puts OpenSSH, nginx and Vault into servers/bin under FOLDER, which is .tools by default. Does nothing if they are there.
# It needs apt-get and micromamba, but no root, and starts no service.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/.tools}/servers/bin"
cd "${1:-$root/.tools}/servers"

# needs INSTALLER PROGRAMS
needs() {
	command -v "$1" >/dev/null || {
		echo "interop/install-servers.sh: install $1, which fetches $2" >&2
		exit 1
	}
}

# The links come last, so that an install that was cut short starts again.
from_debian() {
	[ -x bin/sshd ] && [ -x bin/ssh-keygen ] && [ -x bin/nginx ] && [ -f bin/libnss_wrapper.so ] && return
	needs apt-get 'OpenSSH and nginx'
	rm -rf debian
	"$root/tools/unpack-debs.sh" debian openssh-server openssh-client libwrap0 libnss-wrapper nginx
	(cd bin && ln -sf ../debian/usr/lib/*/libwrap.so.0 ../debian/usr/lib/*/libnss_wrapper.so \
		../debian/usr/sbin/sshd ../debian/usr/bin/ssh-keygen ../debian/usr/sbin/nginx .)
}

from_conda_forge() {
	version=2.0.1
	[ "$(readlink bin/vault)" = "../vault-$version/bin/vault" ] && [ -x bin/vault ] && return
	needs micromamba Vault
	rm -rf "vault-$version"
	micromamba create --quiet --yes --prefix "$PWD/vault-$version" --override-channels --channel conda-forge "vault=$version"
	ln -sf "../vault-$version/bin/vault" bin
}

from_debian &
debian=$!
from_conda_forge &
conda=$!
status=0
wait "$debian" || status=1
wait "$conda" || status=1
exit $status
