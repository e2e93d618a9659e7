#!/bin/sh
# Usage: unpack-python.sh ARCH FOLDER
# Makes FOLDER hold what the second image adds to the first: Python and pip from this host's release of Debian. It needs no root.
set -eu
umask 022

arch=$1
root=$2
unpack=$(dirname "$0")/unpack-debs.sh

rm -rf "$root"
"$unpack" --system "$arch" "$root" base-files netbase python3 python3-pip
root=$(cd "$root" && pwd)

# Of the documentation, the licences stay. The image has its own CA roots, and its user's packages may go beside Debian's.
find "$root/usr/share/doc" -type f ! -name copyright -delete
rm -r "$root"/usr/share/ca-certificates "$root"/usr/share/locale "$root"/usr/share/man "$root"/usr/lib/*/gconv
rm -f "$root"/usr/lib/python3.*/EXTERNALLY-MANAGED

# Debian compiles the standard library as it installs it, which a read-only container cannot. Bytecode is the same on every processor.
native=$root
if [ "$arch" != "$(dpkg --print-architecture)" ]; then
	native=$(mktemp -d)
	trap 'rm -rf "$native"' EXIT
	"$unpack" --system "$(dpkg --print-architecture)" "$native" python3
fi
loader=$(find "$native" -type f -name 'ld-linux*')
libraries=$(dirname "$loader")
env -i PYTHONHOME="$native/usr" PYTHONHASHSEED=0 "$loader" --library-path "$libraries:$native/usr/lib/$(basename "$libraries")" \
	"$native/usr/bin/python3" -B -m compileall -q --invalidation-mode checked-hash -s "$root" -p / "$root"/usr/lib/python3.*
