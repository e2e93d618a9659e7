package ansible

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

// Err refuses the use of a variable that goproxy cannot evaluate. It is nil for any other.
func (v Variable) Err(name string) error {
	if v.Unknown == "" {
		return nil
	}
	return errorAt(v.Position, "'%s' holds %s, which goproxy cannot evaluate; write the value out, or for a secret use sdb://", name, v.Unknown)
}

// filler completes one login, and remembers the first fault.
type filler struct {
	Host
	login, options *value.Dict
	err            error
}

// Fill returns a copy of a `proxy:` map, with what it lacks taken from the variables that Ansible logs in by.
// A login that works without them stays as it is. name is the host's. The result is nil if nothing speaks of a login.
func (h Host) Fill(name string, login *value.Dict) (*value.Dict, error) {
	f := &filler{Host: h, login: &value.Dict{}}
	f.login.Update(login.Clone())
	if kind := firstOf(f.login, "proxytype"); kind != "" && kind != "napalm" {
		return f.login, nil
	}
	options, isMapping := f.login.Get("optional_args").(*value.Dict)
	if f.options = cmp.Or(options, &value.Dict{}); !isMapping && f.login.Get("optional_args") != nil {
		return f.login, nil // whoever reads the login reports that
	}
	hadDriver := f.given("driver") != ""
	if !hadDriver {
		f.driver()
	}
	if f.given("driver") == "" && login.Len() == 0 && f.err == nil {
		return nil, nil
	}
	if f.address(name, hadDriver) {
		f.port()
		f.checkJumpHost()
	}
	f.account()
	if f.options.Len() > 0 {
		f.login.Set("optional_args", f.options)
	}
	return f.login, f.err
}

func firstOf(settings *value.Dict, keys ...string) string {
	for _, key := range keys {
		if text := value.Text(settings.Get(key)); text != "" {
			return text
		}
	}
	return ""
}

// given returns a key of the login, in any spelling.
func (f *filler) given(key string) string { return firstOf(f.login, config.LoginKeys(key)...) }

func (f *filler) hasPassword() bool {
	return firstOf(f.login, "passwd", "password", "pass", "passwords") != ""
}

// use returns the first of some variables that is set, and its name.
func (f *filler) use(names ...string) (text, name string) {
	for _, name := range names {
		v := f.Variables[name]
		if f.err = cmp.Or(f.err, v.Err(name)); v.Value != nil && v.Value != "" {
			return value.Str(v.Value), name
		}
	}
	return "", ""
}

// useEither is use for two names of which it depends on Ansible's connection which wins.
func (f *filler) useEither(first, second string) (text, name string) {
	text, name = f.use(first, second)
	if other, _ := f.use(second); other != "" && other != text {
		f.failf(second, "%s and %s differ; remove one", first, second)
	}
	return text, name
}

func (f *filler) failf(variable, format string, args ...any) {
	f.err = cmp.Or(f.err, errorAt(f.Variables[variable].Position, format, args...))
}

// lastPart takes "eos" from "arista.eos.eos".
func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (f *filler) connection() string {
	name, _ := f.use("ansible_connection")
	return lastPart(name)
}

func (f *filler) driver() {
	name, _ := f.use("ansible_network_os")
	if name = lastPart(name); name == "" {
		return
	}
	if firstOf(f.options, "transport", "eos_transport", "port") == "" && f.connection() == "network_cli" {
		switch name { // the web API may be off
		case "eos":
			f.options.Set("transport", "ssh")
		case "nxos":
			name = "nxos_ssh"
		}
	}
	f.login.Set("driver", name)
}

// address reports whether the login's host is Ansible's.
func (f *filler) address(name string, hadDriver bool) bool {
	keys := config.LoginKeys("host")
	i := slices.IndexFunc(keys, func(key string) bool { return firstOf(f.login, key) != "" })
	if i == 0 || i > 0 && f.Variables[keys[i]].Value == nil {
		return false
	}
	address, variable := f.useEither("ansible_host", "ansible_ssh_host")
	// A variable such as hostname is the address to salt-sproxy, which needs a driver too, and mere data to Ansible.
	if i > 0 && hadDriver {
		if address != "" && address != firstOf(f.login, keys[i]) {
			f.failf(keys[i], "salt-sproxy would connect to '%s' and Ansible to %s, which differ; give the right one as 'host'", keys[i], variable)
		}
		return false
	}
	f.login.Set("host", cmp.Or(address, name))
	return true
}

// The protocols that a port can be for.
const (
	overSSH     = "SSH"
	overNETCONF = "NETCONF"
	overHTTP    = "the web API"
	overOther   = "another protocol"
)

func (f *filler) protocol() string {
	switch driver, transport := f.given("driver"), firstOf(f.options, "transport", "eos_transport"); {
	case driver == "junos":
		return overNETCONF
	case driver == "ios", driver == "nxos_ssh", transport == "ssh":
		return overSSH
	case driver != "eos" && driver != "nxos", transport == "gnmi":
		return overOther
	}
	return overHTTP
}

// port takes Ansible's if it is for the login's protocol. Any other that is unusual may be forwarded
// to the switch from a host whose usual ports lead elsewhere.
func (f *filler) port() {
	if firstOf(f.options, "port") != "" {
		return
	}
	own := f.protocol()
	if own == overHTTP {
		if _, name := f.use("ansible_httpapi_port"); name != "" {
			f.options.Set("port", f.Variables[name].Value)
			return
		}
	}
	port, name := f.useEither("ansible_port", "ansible_ssh_port")
	if port == "" {
		port, name = f.use("ansible_httpapi_port")
	}
	if port == "" {
		return
	}
	ansibles := overSSH
	switch connection := f.connection(); {
	case connection == "httpapi", name == "ansible_httpapi_port":
		ansibles = overHTTP
	case connection == "netconf":
		ansibles = overNETCONF
	case connection == "grpc":
		ansibles = overOther
	}
	switch {
	case own == ansibles && own != overOther, own == overNETCONF && ansibles == overSSH:
		f.options.Set("port", f.Variables[name].Value)
	case !slices.Contains([]string{"22", "80", "443", "830"}, port):
		f.failf(name, "%s is the port of %s, and this login uses %s; set optional_args:port, or optional_args:transport", name, ansibles, own)
	}
}

var namesJumpHost = lazy.Regexp(`(?i:proxy(command|jump))|(^|\s)-[JF]`)

// checkJumpHost refuses an address that Ansible reaches through another host, since it may be some other box from here.
func (f *filler) checkJumpHost() {
	if firstOf(f.options, "jump_host", "proxy_url") != "" || firstOf(f.options, "ssh_config_file") != "" && f.protocol() != overHTTP {
		return
	}
	for _, name := range []string{"ansible_ssh_common_args", "ansible_ssh_extra_args", "ansible_ssh_args", "ansible_paramiko_proxy_command", "ansible_libssh_proxy_command", "ansible_netconf_proxy_command"} {
		if text, _ := f.use(name); text != "" && strings.HasSuffix(name, "_command") || namesJumpHost().MatchString(text) {
			f.failf(name, "with %s, Ansible may reach this address through a jump host; set optional_args:jump_host, or give the address as 'host'", name)
		}
	}
}

// account gives a password or a key only to the user whose it is.
func (f *filler) account() {
	given := f.given("username")
	if given != "" && (f.hasPassword() || firstOf(f.options, "key_file", "cert_file") != "") {
		return
	}
	switch user, _ := f.use("ansible_user", "ansible_ssh_user"); {
	case user == "":
	case given == "":
		f.login.Set("username", user)
	case given != user:
		return
	}
	if f.hasPassword() {
		return
	}
	if password, _ := f.use("ansible_password", "ansible_ssh_pass", "ansible_ssh_password", "ansible_httpapi_password", "ansible_httpapi_pass"); password != "" {
		f.login.Set("passwd", password)
	}
	if own := f.protocol(); (own == overSSH || own == overNETCONF) && firstOf(f.options, "key_file") == "" {
		if key, _ := f.use("ansible_ssh_private_key_file", "ansible_private_key_file"); key != "" {
			f.options.Set("key_file", key)
		}
	}
}
