package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// refusalQuiet is how long after one of NATS's refusals no other is logged. They come with each retry.
const refusalQuiet = time.Minute

// connect logs in to NATS. It calls refused, one call at a time, for each subject or later login that NATS refuses.
func (s settings) connect(refused func(error)) (*nats.Conn, error) {
	if s.credsFile != "" {
		if err := checkCreds(s.credsFile); err != nil {
			return nil, fmt.Errorf("cluster:creds_file: %w", err)
		}
	}
	conn, err := nats.Connect(s.urls, append(s.options(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if isRefusal(err) { // whatever else is missed is found by polling
			refused(err)
		}
	}))...)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = errors.New("it is not a URL")
	} else if _, hungUp := errors.AsType[*net.OpError](err); errors.Is(err, nats.ErrTLS) && (hungUp || errors.Is(err, io.EOF)) {
		err = fmt.Errorf("%w; NATS may want a client certificate that it trusts, in cluster:cert_file", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cluster:nats: %w", err)
	}
	return conn, nil
}

func (s settings) options() []nats.Option {
	options := []nats.Option{
		nats.Name("goproxy"), nats.IgnoreDiscoveredServers(), nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(2),
		nats.ReconnectBufSize(-1), // what could not be sent must not arrive long after
		nats.UserInfo(s.user, s.password), nats.Token(s.token),
	}
	if s.credsFile != "" {
		options = append(options, nats.UserCredentials(s.credsFile))
	}
	if s.caFile != "" {
		options = append(options, nats.RootCAs(s.caFile))
	}
	if s.certFile != "" {
		options = append(options, nats.ClientCert(s.certFile, cmp.Or(s.keyFile, s.certFile)))
	}
	return options
}

// checkCreds refuses a file of another kind, which the library would send to NATS whole, a private key included.
func checkCreds(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if token, _ := nkeys.ParseDecoratedJWT(text); strings.Count(token, ".") != 2 || token == string(text) { // it never fails
		return fmt.Errorf("%s has no user JWT; it must be a .creds file, as nsc writes them", path)
	}
	if _, err := nkeys.ParseDecoratedUserNKey(text); err != nil {
		return fmt.Errorf("%s has no sound user seed: %w", path, err)
	}
	return nil
}

func isRefusal(err error) bool {
	return isAny(err, nats.ErrPermissionViolation, nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired)
}
