#!/bin/sh
# Puts the tools that check this folder into .tools/deploy/bin, except those that are on PATH. Needs no root.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/.tools/deploy
mkdir -p "$tools/bin"
PATH=$tools/bin:$PATH

has() {
	command -v "$1" >/dev/null
}

# needs INSTALLER TOOLS
needs() {
	has "$1" || {
		echo "deploy/install-tools.sh: put $2 on PATH, or install $1 to have that done" >&2
		exit 1
	}
}

from_conda_forge() {
	has docker-compose && has kustomize && return
	needs micromamba 'docker-compose and kustomize'
	micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge docker-compose=5.5.1 kustomize=5.8.1
	ln -sf ../conda/bin/docker-compose ../conda/bin/kustomize "$tools/bin"
}

# Unlike kubeconform, it brings its schemas along.
from_pypi() {
	has kubernetes-validate && return
	needs python3 kubernetes-validate
	python3 -m venv --clear "$tools/python"
	"$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-compile kubernetes-validate==1.37.0
	ln -sf ../python/bin/kubernetes-validate "$tools/bin"
}

# conda-forge's Prometheus has no promtool. Since Debian 13 it has a package of its own.
from_debian() {
	has promtool && return
	needs apt-get promtool
	"$root/tools/unpack-debs.sh" "$tools/debian" 'promtool|prometheus'
	mv "$tools/debian/usr/bin/promtool" "$tools/bin"
	rm -rf "$tools/debian"
}

installs=
for install in from_conda_forge from_pypi from_debian; do
	$install &
	installs="$installs $!"
done
status=0
for install in $installs; do
	wait "$install" || status=1
done
exit $status
