package eapi

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/route"
	"goproxy/drivers/internal/tlsclient"
)

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	own := []string{"transport", "eos_transport", "port", "path", "enable_password", "force_no_enable", "eos_autoComplete"}
	return slices.Concat(own, tlsclient.Options(), route.Options())
}

// settings are a login, checked.
type settings struct {
	endpoint           url.URL
	username, password string
	enable             []drivers.Command
	autoComplete       bool
	timeout            time.Duration
	tls                *tlsclient.Policy // nil over HTTP
	route              *route.Route
}

func readSettings(login drivers.Login, jumps *route.Pool) (settings, error) {
	host, err := options.Host(login)
	if err != nil {
		return settings{}, err
	}
	if strings.Contains(login.Username, ":") {
		return settings{}, errors.New("username: HTTP cannot send a name that has a colon")
	}
	opts := options.Of(login)
	s := settings{
		username:     login.Username,
		password:     login.Password,
		timeout:      login.Timeout,
		autoComplete: opts.Bool("eos_autoComplete", false),
		route:        route.Read(opts, jumps),
	}
	scheme, port := "https", 443
	switch transport := opts.Text("transport", opts.Text("eos_transport", "https")); transport {
	case "https":
	case "https_certs":
		if opts.Text("cert_file", "") == "" {
			opts.Refuse("transport", errors.New("https_certs needs cert_file"))
		}
	case "http":
		scheme, port = "http", 80
	default:
		opts.Refuse("transport", fmt.Errorf("'%s' is not one of https, https_certs and http", transport))
	}
	s.endpoint = url.URL{
		Scheme: scheme,
		Host:   net.JoinHostPort(host, strconv.Itoa(opts.Port("port", port))),
		Path:   opts.Text("path", "/command-api"),
	}
	if scheme == "https" {
		s.tls = tlsclient.Read(opts, s.endpoint.Host)
	}
	if !opts.Bool("force_no_enable", false) {
		password := opts.Text("enable_password", "")
		s.enable = []drivers.Command{{Text: "enable", Body: password, HasBody: password != ""}}
	}
	return s, opts.Err()
}
