#!/bin/sh
# Makes the system user and its folders. It starts and restarts nothing: when a
# proxy may touch the switches is for its operator to say.
set -eu
root=${DPKG_ROOT:-}

if ! grep -q '^goproxy:' "$root/etc/passwd"; then
	groupadd ${root:+--prefix "$root"} --system --force goproxy
	# 9 means that a directory service has the user.
	useradd ${root:+--prefix "$root"} --system --gid goproxy --no-create-home \
		--home-dir /var/lib/goproxy --shell /usr/sbin/nologin goproxy || [ $? -eq 9 ]
fi
user=$(grep '^goproxy:' "$root/etc/passwd" | cut -d: -f3)
group=$(grep '^goproxy:' "$root/etc/group" | cut -d: -f3)
[ -d "$root/etc/goproxy" ] || install -d -m 0750 -g "${group:-goproxy}" "$root/etc/goproxy"
[ -d "$root/var/lib/goproxy" ] || install -d -m 0700 -o "${user:-goproxy}" -g "${group:-goproxy}" "$root/var/lib/goproxy"

if [ -z "$root" ] && [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
