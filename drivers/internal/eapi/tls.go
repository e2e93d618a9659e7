package eapi

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"goproxy/drivers/internal/options"
)

// readTLS builds the TLS settings. Certificates are checked unless the user says otherwise.
func readTLS(opts *options.Reader) *tls.Config {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: !opts.Bool("enforce_verification", true), //nolint:gosec // the user's explicit choice
	}
	if path := opts.Path("ca_file"); path != "" {
		roots, err := readRoots(path)
		if err != nil {
			opts.Refuse("ca_file", err)
		}
		config.RootCAs = roots
	}
	if certFile, keyFile := opts.Path("cert_file"), opts.Path("key_file"); certFile != "" || keyFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			opts.Refuse("cert_file", fmt.Errorf("with key_file: %w", err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

func readRoots(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

// explain adds the way forward to a failed handshake.
func (s *settings) explain(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; under optional_args, set ca_file to the CA that signed it, or enforce_verification: false", err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errors.New("it does not speak TLS there; check the port, or set optional_args:transport to http")
	}
	return err
}
