#!/bin/sh
# Stops the proxies at a removal, which dpkg calls "remove" and rpm "0", and not at
# an upgrade. The user, the configuration and the state stay.
set -eu

case $1 in
remove | 0)
	if [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
		systemctl stop goproxy.service 'goproxy@*.service' || true
		systemctl disable goproxy.service goproxy@.service || true
	fi
	;;
esac
