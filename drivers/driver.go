package drivers

import (
	"cmp"
	"time"

	"goproxy/value"
)

// Driver describes one platform.
type Driver struct {
	// Name is NAPALM's name for the platform, and the os grain.
	Name string
	// Vendor is the vendor grain.
	Vendor string
	Syntax Syntax
	// Options lists the keys of optional_args that the driver honours.
	Options []string
	// SecretOptions lists those that hold a password. One whose name ends in _url
	// holds a URL, of which only the password is secret.
	SecretOptions []string
	// New checks a login and returns a connection that dials on first use.
	New func(Login) (Conn, error)
}

// Login says how to reach one device.
type Login struct {
	Host     string
	Username string
	Password string
	// Passwords, if set, are tried in turn. Password is the first of them.
	Passwords *Passwords
	// Timeout bounds each request.
	Timeout time.Duration
	// Options are NAPALM's optional_args. Drivers only read them.
	Options *value.Dict
	// ConfigDir is where relative paths among the options start.
	ConfigDir string
	// StateDir is where a driver may remember things, such as a pinned key.
	StateDir string
}

// PasswordsToTry returns the login's passwords, also if it has only one.
func (l Login) PasswordsToTry() *Passwords { return cmp.Or(l.Passwords, NewPasswords(l.Password)) }
