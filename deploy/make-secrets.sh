#!/bin/sh
# Writes a private CA, two certificates, the API's tokens and the cluster's key into a new folder.
#
#   make-secrets.sh FOLDER [NAME...]
#
# Each NAME is a further DNS name under which the API is reached.
set -eu

folder=${1:?usage: make-secrets.sh FOLDER [NAME...]}
shift
api_names=DNS:goproxy,DNS:localhost
for name; do
	api_names=$api_names,DNS:$name
done

# The folder keeps others out. Its files stay readable, because Compose mounts them with the owner and mode that they have here.
mkdir -m 0700 "$folder"
cd "$folder"
umask 022

new_certificate() {
	openssl req -config /dev/null -x509 -days 825 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc "$@"
}

# issue HOLDER NAMES
issue() {
	mkdir "$1"
	new_certificate -CA ca.crt -CAkey ca.key -subj "/CN=$1" -keyout "$1/tls.key" -out "$1/tls.crt" \
		-addext "subjectAltName=$2" -addext extendedKeyUsage=serverAuth,clientAuth
	chmod 0644 "$1/tls.key"
	cp ca.crt "$1"
}

new_certificate -subj '/CN=goproxy CA' -keyout ca.key -out ca.crt \
	-addext basicConstraints=critical,CA:true -addext keyUsage=critical,keyCertSign
issue goproxy "$api_names"
issue nats DNS:nats-0.nats,DNS:nats-1.nats,DNS:nats-2.nats,DNS:localhost
for secret in write-token metrics-token cluster-key; do
	openssl rand -hex -out "goproxy/$secret" 32
done
