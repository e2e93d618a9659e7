package eapi

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/options"
)

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	return []string{
		"transport", "eos_transport", "port", "path", "enable_password", "force_no_enable", "eos_autoComplete",
		"enforce_verification", "ca_file", "cert_file", "key_file",
	}
}

// settings are a login, checked.
type settings struct {
	endpoint           url.URL
	username, password string
	enable             []drivers.Command
	autoComplete       bool
	timeout            time.Duration
	tls                *tls.Config // nil over HTTP
}

func readSettings(login drivers.Login) (settings, error) {
	host, err := readHost(login.Host)
	if err != nil {
		return settings{}, err
	}
	opts := options.Of(login)
	s := settings{
		username:     login.Username,
		password:     login.Password,
		timeout:      login.Timeout,
		autoComplete: opts.Bool("eos_autoComplete", false),
	}
	scheme, port := "https", 443
	switch transport := opts.Text("transport", opts.Text("eos_transport", "https")); transport {
	case "https", "https_certs":
		s.tls = readTLS(opts)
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
	if !opts.Bool("force_no_enable", false) {
		password := opts.Text("enable_password", "")
		s.enable = []drivers.Command{{Text: "enable", Body: password, HasBody: password != ""}}
	}
	return s, opts.Err()
}

// readHost accepts a name or an address, and nothing that could bend the URL.
func readHost(text string) (string, error) {
	host := strings.ToLower(strings.Trim(strings.TrimSpace(text), "[]"))
	if strings.ContainsAny(host, "/@?# \t\r\n") || strings.Count(host, ":") == 1 {
		return "", fmt.Errorf("host: must be only a name or an address; the port goes in optional_args:port")
	}
	return host, nil
}
