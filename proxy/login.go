package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"goproxy/drivers"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/netconfig"
	"goproxy/value"
)

// ErrNoLogin is why a device without a login cannot be contacted.
var ErrNoLogin = errors.New("this needs a device, but pillar has no 'proxy' map with a login for this id")

var errControl = errors.New("this is a deltaproxy's control proxy, which lists devices and is not one")

const (
	// defaultTimeout bounds one request, as NAPALM's does.
	defaultTimeout = 60 * time.Second
	// defaultLockTimeout outlasts the lease of a session that a dead goproxy has left.
	defaultLockTimeout = 10 * time.Minute
	maxTimeout         = time.Hour
	// defaultLockDir is the same for every user, which $TMPDIR is not.
	defaultLockDir = "/tmp/goproxy-locks"
)

// login is a device's `proxy:` map, as Salt's napalm proxy reads it.
type login struct {
	drivers.Login
	driver drivers.Driver
	flow   netconfig.Options
	source *value.Dict
	// alwaysAlive keeps a persistent device's connection open between jobs.
	alwaysAlive bool
}

func (l login) same(other login) bool {
	return l.flow == other.flow && l.ConfigDir == other.ConfigDir && value.Equal(l.source, other.source)
}

// Login returns the driver and the login that the call's `proxy:` map gives.
func (c *Call) Login(ctx context.Context) (drivers.Driver, drivers.Login, error) {
	l, err := c.login(ctx)
	return l.driver, l.Login, err
}

// WrittenLogin returns the `proxy:` map with its sdb:// values still in it, and the caller must not
// change it. As in Salt, the configuration's wins over pillar's.
func (c *Call) WrittenLogin() (any, error) {
	written := c.pillar.Get("proxy")
	if c.snapshot.HasLogin() {
		written = c.entry.OverLogin(c.snapshot.Secrets().Written("proxy"))
	}
	return c.entry.CompleteLogin(c.ID(), written)
}

// login reads the `proxy:` map.
// Its sdb:// values are looked up for each call, so a changed secret is a new login.
func (c *Call) login(ctx context.Context) (login, error) {
	written, err := c.WrittenLogin()
	if err != nil {
		return login{}, err
	}
	resolved, err := c.Secrets().Resolve(ctx, written, "proxy")
	if settings, _ := written.(*value.Dict); err != nil && c.mode == Offline && !c.inputs.examining && !c.inputs.loginOnly && settings != nil {
		resolved, err = c.Secrets().Resolve(ctx, withoutCredentials(settings), "proxy") // nothing logs in
	}
	if _, inEntry := c.entry.Proxy.Lookup(loginKeyOf(err)); err != nil && c.snapshot.HasLogin() && !inEntry {
		err = &config.Error{Position: c.Config().PositionOf("proxy", loginKeyOf(err)), Err: err}
	}
	if err != nil {
		return login{}, err
	}
	if c.configs != nil {
		resolved = withAnyHost(resolved, c.ID())
	}
	l, err := c.device.rt.readLogin(c.Config(), resolved)
	l.flow.Lease = c.lease
	return l, err
}

// credentialKeys are those of a `proxy:` map that may hold a secret, and that no grain comes from.
func credentialKeys() []string {
	return []string{"passwd", "password", "pass", "passwords", "optional_args"}
}

func withoutCredentials(settings *value.Dict) *value.Dict {
	rest := settings.Copy()
	for _, key := range credentialKeys() {
		rest.Delete(key)
	}
	return rest
}

// lacksCredential reports whether a login has failed because one of its secrets could not be looked up.
func lacksCredential(err error) bool {
	return !errors.Is(err, ErrPillar) && slices.Contains(credentialKeys(), loginKeyOf(err))
}

// loginKeyOf returns the key of the `proxy:` map whose look-up has failed with err, or "".
func loginKeyOf(err error) string {
	if at, ok := errors.AsType[*secrets.PathError](err); ok && len(at.Path) > 1 && at.Path[0] == "proxy" {
		return value.Str(at.Path[1])
	}
	return ""
}

// readLogin understands a `proxy:` map. It returns ErrNoLogin for one that
// names no device.
func (rt *Runtime) readLogin(cfg *config.Config, raw any) (login, error) {
	if raw == nil {
		return login{}, ErrNoLogin
	}
	settings, ok := raw.(*value.Dict)
	if !ok {
		return login{}, fmt.Errorf("'proxy' must be a mapping, not %s", value.TypeName(raw))
	}
	switch kind := firstText(settings, "proxytype"); kind {
	case "dummy":
		return login{}, ErrNoLogin
	case "napalm", "":
	case "deltaproxy":
		return login{}, errControl
	default:
		return login{}, fmt.Errorf("proxy:proxytype is '%s', but goproxy stands in for 'napalm' and 'dummy' only", kind)
	}
	l := login{source: settings.Clone(), alwaysAlive: !value.Equal(settings.Get("always_alive"), false)}
	if err := l.fill(rt, cfg); err != nil {
		return login{}, err
	}
	return l, nil
}

func (l *login) fill(rt *Runtime, cfg *config.Config) (err error) {
	l.Login = drivers.Login{
		Host:      firstText(l.source, config.LoginKeys("host")...),
		Username:  firstText(l.source, config.LoginKeys("username")...),
		Password:  firstText(l.source, "passwd", "password", "pass"),
		ConfigDir: cfg.Dir,
		StateDir:  cfg.StateDir,
	}
	if err := l.readPasswords(); err != nil {
		return fmt.Errorf("proxy:passwords %w", err)
	}
	name := firstText(l.source, config.LoginKeys("driver")...)
	if name == "" {
		return errors.New("proxy:driver is missing; for Arista switches it is 'eos'")
	}
	if l.driver, err = rt.driver(name); err != nil {
		return fmt.Errorf("proxy:driver: %w", err)
	}
	if l.Host == "" {
		return errors.New("proxy:host is missing")
	}
	if l.Timeout, err = readSeconds(l.source, "timeout", defaultTimeout); err != nil {
		return fmt.Errorf("proxy:%w", err)
	}
	options := l.source.Get("optional_args")
	if l.Options, _ = options.(*value.Dict); l.Options == nil && options != nil {
		return fmt.Errorf("proxy:optional_args must be a mapping, not %s", value.TypeName(options))
	}
	l.flow = netconfig.Options{
		StateDir: cfg.StateDir, LockDir: cmp.Or(cfg.LockDir, defaultLockDir),
		Timeout: l.Timeout, ConfirmWait: cfg.ConfirmWait, IgnoreSessions: value.Equal(l.Options.Get("lock_disable"), true),
	}
	if l.flow.QueueTimeout, err = readSeconds(l.Options, "lock_timeout", defaultLockTimeout); err != nil {
		return fmt.Errorf("proxy:optional_args:%w", err)
	}
	return nil
}

// maxPasswords keeps a login that works from causing the three failures after which accounts are often locked.
const maxPasswords = 3

// readPasswords reads the list for a rotation. A single password beside it, which a salt-proxy on the same pillar needs, is tried last.
func (l *login) readPasswords() error {
	written := l.source.Get("passwords")
	items, isList := value.Items(written)
	if written != nil && (!isList || len(items) == 0) {
		return errors.New("must be a list such as [NEW, OLD]")
	}
	var passwords []string
	for i, item := range items {
		password, isText := item.(string)
		if !isText || password == "" {
			return fmt.Errorf("must hold only text that is not empty, and item %d does not; put a password in quotes", i+1)
		}
		passwords = append(passwords, password)
	}
	if passwords == nil || l.Password != "" {
		passwords = append(passwords, l.Password)
	}
	if passwords = value.Unique(passwords); len(passwords) > maxPasswords {
		return fmt.Errorf("may give at most %d passwords, together with passwd, since each wrong one counts towards locking the account", maxPasswords)
	}
	l.Password, l.Passwords = passwords[0], drivers.NewPasswords(passwords...)
	return nil
}

func readSeconds(settings *value.Dict, key string, fallback time.Duration) (time.Duration, error) {
	text := firstText(settings, key)
	if text == "" {
		return fallback, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil && seconds >= 0.001 && seconds <= maxTimeout.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fmt.Errorf("%s must be a number of seconds up to %.0f, not '%s'", key, maxTimeout.Seconds(), text)
}

// firstText returns, as text, the first of the keys that is set.
func firstText(settings *value.Dict, keys ...string) string {
	for _, key := range keys {
		if v := settings.Get(key); v != nil && v != "" {
			return value.Str(v)
		}
	}
	return ""
}
