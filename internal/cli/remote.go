package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/serve/api"
	"goproxy/internal/webclient"
	"goproxy/value"
)

// remote is the flags that reach a daemon on another host.
type remote struct {
	url, tokenFile, caFile, certFile, keyFile string
}

// withServer gives a command the flags of a [remote].
func (a *app) withServer(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.Var(once{&a.remote.url}, "server", "the URL of a daemon to send the command to (default $GOPROXY_SERVER)")
	flags.StringVar(&a.remote.tokenFile, "token-file", "", "the `file` with the server's token (default: the token in $GOPROXY_TOKEN)")
	flags.StringVar(&a.remote.caFile, "ca-file", "", "the `file` of the CA that signed the server's certificate")
	flags.StringVar(&a.remote.certFile, "cert-file", "", "the `file` of a client certificate for the server")
	flags.StringVar(&a.remote.keyFile, "key-file", "", "the `file` of that certificate's key")
	return command
}

// server returns a client of the daemon that the command is to use, or nil for none.
// --config-dir wins over the environment, so that the lab's sw1 is never production's.
func (a *app) server() (*api.Client, error) {
	r := a.remote
	if a.configDir == "" {
		r.url = cmp.Or(r.url, strings.TrimSpace(a.Getenv("GOPROXY_SERVER")))
	}
	switch {
	case r == remote{}:
		return nil, nil
	case r.url == "":
		return nil, errors.New("--token-file, --ca-file, --cert-file and --key-file need --server")
	case a.configDir != "":
		return nil, errors.New("give --server or --config-dir, not both: a server uses its own configuration")
	}
	token, err := r.token(a.Getenv)
	if err != nil {
		return nil, fmt.Errorf("--token-file: %w", err)
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}
	return api.Remote(r.url, strings.TrimSpace(token), config)
}

func (r remote) token(getenv func(string) string) (string, error) {
	if r.tokenFile == "" {
		return getenv("GOPROXY_TOKEN"), nil
	}
	raw, err := os.ReadFile(r.tokenFile)
	if err != nil {
		return "", err
	}
	return value.DecodeText(raw)
}

func (r remote) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if r.caFile != "" {
		var err error
		if config.RootCAs, err = webclient.ReadAuthorities(r.caFile); err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
	}
	if r.certFile == "" && r.keyFile != "" {
		return nil, errors.New("--key-file needs --cert-file")
	}
	if r.certFile != "" {
		pair, err := tls.LoadX509KeyPair(r.certFile, cmp.Or(r.keyFile, r.certFile))
		if err != nil {
			return nil, fmt.Errorf("--cert-file and --key-file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
