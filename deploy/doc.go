// Package deploy holds the Compose files, Kubernetes manifests, systemd units
// and alert rules, and has no code of its own. Its tests, which `make deploy-check`
// runs, give each file to the tool that reads it, and start goproxy and NATS on
// loopback with what each container would get.
package deploy
