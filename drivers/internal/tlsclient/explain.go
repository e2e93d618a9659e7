package tlsclient

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"goproxy/drivers"
)

// Explain adds the way forward to the error of a handshake.
func (p *Policy) Explain(err error) error {
	if refusal := Refusal(err); refusal != nil {
		return refusal
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errors.New("it does not speak TLS there; check the port, or set optional_args:transport to http")
	}
	// crypto/tls has no type for this, and some old servers hang up without an alert.
	tooOld := strings.Contains(err.Error(), "unsupported protocol version")
	if alertIn(err) == "" && !tooOld && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	if p.legacy {
		return fmt.Errorf("the TLS handshake failed (%w); it may share no cipher with us, or want a client certificate", err)
	}
	return fmt.Errorf("the TLS handshake failed (%w); for old software with only RSA key exchange or TLS 1.0, add legacy_tls: true to proxy:optional_args", err)
}

// Refusal returns a [drivers.ErrLogin] if err says that the device has refused
// our certificate, or else nil. In TLS 1.3 that comes with the first read after
// the handshake, and the device has read nothing.
func Refusal(err error) error {
	if alert := alertIn(err); strings.Contains(alert, "certificate") {
		return fmt.Errorf("%w (%s); check optional_args:cert_file", drivers.ErrLogin, alert)
	}
	return nil
}

// alertIn returns the alert that the peer sent, or "".
func alertIn(err error) string {
	if wrapper, ok := errors.AsType[*net.OpError](err); ok && wrapper.Op == "remote error" {
		return wrapper.Err.Error()
	}
	return ""
}
