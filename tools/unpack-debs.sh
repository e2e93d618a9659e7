#!/bin/sh
# Usage: unpack-debs.sh FOLDER PACKAGE...
# Unpacks Debian's packages into FOLDER, without their dependencies. It needs no root, and starts no service.
# A package written as "a|b" is the first of those that this release has.
set -eu

mkdir -p "$1"
target=$(cd "$1" && pwd)
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache

apt() {
	apt-get -qq -o "Dir::State::lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" "$@"
}

# Its output is shown only on failure, because under root it always warns that it cannot drop its rights.
download() {
	for name in $(echo "$1" | tr '|' ' '); do
		apt download "$name" 2>>errors && return
	done
	cat errors >&2
	return 1
}

# Under root, apt downloads as another user, who must be able to enter.
chmod 755 .
apt update
for package; do
	download "$package"
done
for file in ./*.deb; do
	dpkg-deb --extract "$file" "$target"
done
