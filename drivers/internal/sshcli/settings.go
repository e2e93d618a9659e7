package sshcli

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/sshclient"
)

// Transport is the name of this transport in a login, and in a [drivers.Access].
const Transport = "ssh"

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	return slices.Concat([]string{"port", "enable_password", "secret", "force_no_enable"}, sshclient.Options(""), dial.Options())
}

// SecretOptions lists those of [Options] that hold a secret.
func SecretOptions() []string {
	return slices.Concat([]string{"enable_password", "secret"}, sshclient.SecretOptions(""), dial.SecretOptions())
}

// settings are a login, checked.
type settings struct {
	server  dial.SSH
	enable  enable
	timeout time.Duration
}

// enable says how to become privileged.
type enable struct {
	skip     bool
	password string
}

func readSettings(login drivers.Login, jumps *dial.Pool) (settings, error) {
	opts := options.Of(login)
	server, err := dial.ReadSSH("SSH", login, opts, jumps)
	if err != nil {
		return settings{}, err
	}
	s := settings{
		server: server, timeout: login.Timeout,
		// Over SSH, NAPALM takes the password under netmiko's name.
		enable: enable{skip: opts.Bool("force_no_enable", false), password: opts.Text("enable_password", opts.Text("secret", ""))},
	}
	if strings.ContainsFunc(s.enable.password, unicode.IsControl) {
		opts.Refuse("enable_password", errors.New("holds a line break or another control character"))
	}
	return s, opts.Err()
}
