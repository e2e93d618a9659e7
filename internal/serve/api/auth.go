package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
)

// role is how much a caller may do. Each includes those before it.
type role int

const (
	anyone role = iota
	reader
	noc
	writer
)

// String returns the name that the configuration has for the role.
func (r role) String() string { return [...]string{"none", "read", "noc", "write"}[r] }

// caller is who makes a request.
type caller struct {
	name string // for the history
	role role
	// local is set on the unix socket, which only the daemon's own user can open.
	local bool
}

// identify returns who a request's credential belongs to. A wrong token is not
// made up for by a right certificate.
func (s *settings) identify(r *http.Request) caller {
	if _, local := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); local {
		return caller{name: "socket", role: writer, local: true}
	}
	if header := r.Header.Get("Authorization"); header != "" {
		return s.bearer(header)
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 && s.clientCAs != nil {
		return s.certificateHolder(r.TLS.PeerCertificates)
	}
	return caller{}
}

func (s *settings) bearer(header string) (found caller) {
	scheme, given, _ := strings.Cut(header, " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(given)))
	for _, t := range s.tokens {
		if subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
			found = t.caller
		}
	}
	return found
}

// certificateHolder verifies a client's chain. The handshake has only proved that it has
// the key: checking here lets a reload shut out connections that are open.
func (s *settings) certificateHolder(chain []*x509.Certificate) caller {
	options := x509.VerifyOptions{
		Roots: s.clientCAs, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return caller{}
	}
	name := chain[0].Subject.CommonName
	return caller{name: "cert:" + name, role: s.clients[name]}
}
