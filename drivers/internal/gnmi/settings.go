package gnmi

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/tlsclient"
	"goproxy/internal/parallel"
	"goproxy/value"
)

const (
	// Transport is gNMI's name in a login, and the key of its options beside another transport.
	Transport = "gnmi"
	// DefaultPort is Arista's.
	DefaultPort = 6030
)

// Options lists the optional_args that only gNMI has.
func Options() []string { return []string{Transport, "plaintext"} }

// New checks a login and returns a client that dials on first use.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	host, err := options.Host(login)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(login.Username+strings.Join(login.PasswordsToTry().All(), ""), func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("gNMI can send only a username and a password of printable ASCII")
	}
	opts := options.Of(login)
	route, configured := dial.ReadConfigured(login, opts, jumps)
	c := &Client{
		address:  net.JoinHostPort(cmp.Or(configured.Name, host), strconv.Itoa(opts.Port("port", DefaultPort))),
		username: login.Username, passwords: login.PasswordsToTry(), timeout: login.Timeout,
		route: route, dialling: make(parallel.Slots, 1),
	}
	if !opts.Bool("plaintext", false) {
		c.tls = tlsclient.Read(opts, c.address)
	}
	return c, opts.Err()
}

// Beside returns a client for the gNMI that a login has beside its own
// transport, or nil if it has none. That shares the login's user, route and TLS
// options, but not its port.
func Beside(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	var own *value.Dict
	switch v := login.Options.Get(Transport).(type) {
	case nil:
		return nil, nil //nolint:nilnil // having none is no fault
	case bool:
		if !v {
			return nil, nil //nolint:nilnil // likewise
		}
	case *value.Dict:
		own = v
	default:
		return nil, fmt.Errorf("optional_args:gnmi: must be true or a map such as {port: %d}, not a %s", DefaultPort, value.TypeName(v))
	}
	known := append([]string{"port", "plaintext"}, tlsclient.Options()...)
	for key := range own.All() {
		if !slices.Contains(known, value.Str(key)) {
			return nil, fmt.Errorf("optional_args:gnmi: '%s' is not one of %s", value.Str(key), strings.Join(known, ", "))
		}
	}
	login.Options = login.Options.Copy()
	login.Options.Delete("port")
	login.Options.Update(own)
	client, err := New(login, jumps)
	if err != nil {
		return nil, fmt.Errorf("for gNMI: %w", err)
	}
	return client, nil
}
