package lab

import (
	"crypto/tls"
	"fmt"
	"net/http"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/eos"
)

// A keyring serves a whole lab under one certificate and one host key, each made when it is first needed.
type keyring struct {
	tls         *tls.Config
	certificate []byte
	hostKey     ssh.Signer
}

func (k *keyring) serve(device SSHDevice, transport string) (_ server, err error) {
	switch {
	case transport == "ssh" && k.hostKey == nil:
		k.hostKey, err = newHostKey()
	case (transport == "https" || transport == "gnmi") && k.tls == nil:
		k.tls, k.certificate, err = SelfSigned()
	}
	if err != nil {
		return nil, err
	}
	handler, hasAPI := device.(http.Handler)
	arista, hasGNMI := device.(*eos.Switch)
	switch {
	case transport == "ssh":
		return serveSSH(device, k.hostKey)
	case transport == "http" && hasAPI:
		return Serve(handler, nil)
	case transport == "https" && hasAPI:
		return Serve(handler, k.tls)
	case transport == "gnmi" && hasGNMI:
		return ServeGNMI(arista, k.tls)
	}
	return nil, fmt.Errorf("the simulator does not serve %s", transport)
}

// fingerprint returns that of the host key, or nothing if no switch serves SSH.
func (k *keyring) fingerprint() string {
	if k.hostKey == nil {
		return ""
	}
	return ssh.FingerprintSHA256(k.hostKey.PublicKey())
}
