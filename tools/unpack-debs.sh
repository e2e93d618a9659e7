#!/bin/sh
# Usage: unpack-debs.sh [--system ARCH] FOLDER PACKAGE...
# Unpacks Debian's packages into FOLDER, without their dependencies. It needs no root, and starts no service.
# A package written as "a|b" is the first of those that this release has.
# With --system, it unpacks all that they depend on too, for that processor, and lists the packages where scanners of images look.
set -eu

arch=
if [ "$1" = --system ]; then
	arch=$2
	shift 2
fi

mkdir -p "$1"
target=$(cd "$1" && pwd)
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache partial

apt() {
	if [ -n "$arch" ]; then
		set -- -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o Dir::State::status=/dev/null -o "Dir::Cache::archives=$scratch" "$@"
	fi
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
if [ -n "$arch" ]; then
	apt install --download-only --no-install-recommends -o Debug::NoLocking=true "$@"
else
	for package; do
		download "$package"
	done
fi
for file in ./*.deb; do
	dpkg-deb --extract "$file" "$target"
	if [ -n "$arch" ]; then
		mkdir -p "$target/var/lib/dpkg/status.d"
		dpkg-deb --field "$file" >"$target/var/lib/dpkg/status.d/$(basename "${file%%_*}")"
	fi
done
