package ansible

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

type files = salttest.Files

func parse(t *testing.T, tree files, path string) (*Inventory, error) {
	t.Helper()
	read, err := Read(filepath.Join(salttest.Chdir(t, tree), path))
	if err != nil {
		return nil, err
	}
	return read.Parse()
}

func hostOf(t *testing.T, tree files, path, name string) (Host, error) {
	t.Helper()
	inv, err := parse(t, tree, path)
	if err != nil {
		return Host{}, err
	}
	h, listed, err := inv.Host(name)
	if !listed {
		t.Fatalf("%s is not among %q", name, inv.Hosts)
	}
	return h, err
}

func describe(h Host, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(value.Map(slices.Sorted(maps.Keys(h.Variables)), func(name string) string {
		if v := h.Variables[name]; v.Unknown != "" {
			return fmt.Sprintf("%s:%s@%s", name, v.Unknown, v.Position)
		}
		return name + "=" + value.Repr(h.Variables[name].Value)
	}), " ")
}

func TestPrecedence(t *testing.T) {
	tree := files{
		"inv/1-hosts": "[b]\nsw1 e=host f=host\n[a]\nsw1\n[z:children]\na\n[z:vars]\nv=z\nw=z\n[a:vars]\nw=a\nx=a\ny=a\nansible_group_priority=0\n[b:vars]\nc=b\n[all:vars]\nv=all",
		"inv/2.yml":   "z: {children: {b: {vars: {x: b}}}}",
		"inv/a.md":    "not read",

		"inv/group_vars/all.yml":     "c: all file\nd: {all: 1}",
		"inv/group_vars/a/1.yml":     "d: {first: 1}\ne: group",
		"inv/group_vars/a/2/x":       "d: {10: a, 9: 010}",
		"inv/group_vars/a.yml":       "y: hidden by the folder",
		"inv/group_vars/nobody.yml":  "[",
		"inv/host_vars/sw1.json":     `{"f": 1e3}`,
		"inv/host_vars/sw1.json.bak": "[",
	}
	const want = "c='all file' d={'9': 8, '10': 'a'} e='host' f=1000.0 v='z' w='a' x='b' y='a'"
	if got := describe(hostOf(t, tree, "inv", "sw1")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestGroupsAndRanges(t *testing.T) {
	for encoding, text := range salttest.Encodings("lone\nsw01\n[p:children]\nc\n[c]\nsw[01:05:2]\nr[a:b]-[9:10]:2222 # note\n[2001:db8::1]:22\n[none]\n") {
		inv, err := parse(t, files{"hosts": text}, "hosts")
		if err != nil {
			t.Fatal(encoding, err)
		}
		const children = "sw01 sw03 sw05 ra-9 ra-10 rb-9 rb-10 2001:db8::1"
		if got := fmt.Sprint(inv.Groups); got != fmt.Sprintf("map[all:[lone %s] c:[%[1]s] none:[] p:[%[1]s] ungrouped:[lone]]", children) {
			t.Error(encoding, got)
		}
	}
}

func TestINIValues(t *testing.T) {
	for text, want := range map[string]string{
		"10": "10", "010": "'010'", "00": "0", "4.30": "4.3", "-0x1_0": "-16", "True": "True", "true": "'true'", "Trueish": "'Trueish'",
		"192.0.2.1": "'192.0.2.1'", "10,20": "[10, 20]", "10-20": "'10-20'", "65000:10": "'65000:10'", "": "''", "5 # note": "5", "a # note": "'a # note'",
		`'a' "\x41\d"`: `'aA\\d'`, "{2: (1,), 1: None}": "{'1': None, '2': [1]}", "[a]": "'[a]'", "'open": `"'open"`, "(1": "'(1'",
	} {
		if got := describe(hostOf(t, files{"hosts": "sw1\n[all:vars]\nv = " + text}, "hosts", "sw1")); got != "v="+want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatOnlyAnsibleKnowsIsNoValue(t *testing.T) {
	tree := files{"hosts": "sw1 a={1,2} b='{{ x }}' c=a#b", "host_vars/sw1": "d: [{k: '{% x %}'}]\ne: !vault |\n  $ANSIBLE_VAULT;1.1\nf: !unsafe 12"}
	const want = "a:a rare kind of Python literal@hosts:1 b:an Ansible template@hosts:1 c='a' d:an Ansible template@host_vars/sw1:1 e:ansible-vault text@host_vars/sw1:2 f='12'"
	if got := describe(hostOf(t, tree, "hosts", "sw1")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for want, tree := range map[string]files{
		"i/h:1: goproxy runs no inventory script":     {"i/h": "#!/bin/sh"},
		"i/h.yml:2: goproxy runs no inventory plugin": {"i/h.yml": "a: 1\nplugin: netbox"},
		"i/h:1: goproxy cannot decrypt":               {"i/h": "$ANSIBLE_VAULT;1.1;AES256\n61"},
		"i/h.ini:1: in a folder":                      {"i/h.ini": "sw1", "i/more": "sw2"},
		"i/h:2: there is no group 'typo'":             {"i/h": "[a:children]\ntypo"},
		"i/h:1: there is no group 'a'":                {"i/h": "[a:vars]\nx=1"},
		"i/h:1: the group 'a' is among its own":       {"i/h": "[a:children]\nb\n[b:children]\na"},
		"i/h:1: word 3 of":                            {"i/h": "sw1 ansible_password=a hunter2"},
		"i/h:2: a host's name":                        {"i/h": "[a]\nansible_password=hunter2"},
		"i/h:1: a quote":                              {"i/h": "sw1 a='hunter2"},
		"i/h:1: a range of hosts":                     {"i/h": "sw[9:1]"},
		"i/h:1: number of hosts":                      {"i/h": "sw[1:999][1:999]"},
		"i/h:3: a group has hosts":                    {"i/h": "all:\n  vars:\n  host: {sw1: }"},
		"i/h:3: ":                                     {"i/h": "all:\n  hosts:\n    sw1: a: b"},
		"i/host_vars/sw1:1: variables must":           {"i/h": "sw1", "i/host_vars/sw1": "a=hunter2"},
	} {
		if got := describe(hostOf(t, tree, "i", "sw1")); !strings.HasPrefix(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFill(t *testing.T) {
	const eos = "ansible_network_os=arista.eos.eos "
	for _, c := range []struct{ variables, login, want string }{
		{"a=1", "{}", "{}"},
		{eos + "ansible_host=h ansible_user=u ansible_password=p ansible_port=22", "{}", "{'driver': 'eos', 'host': 'h', 'username': 'u', 'passwd': 'p'}"},
		{eos + "ansible_connection=network_cli ansible_port=2201", "{}", "{'driver': 'eos', 'host': 'sw1', 'optional_args': {'transport': 'ssh', 'port': 2201}}"},
		{eos + "ansible_connection=ansible.netcommon.httpapi ansible_port=8443", "{}", "{'driver': 'eos', 'host': 'sw1', 'optional_args': {'port': 8443}}"},
		{eos + "ansible_httpapi_port=8443 ansible_port=2201", "{}", "{'driver': 'eos', 'host': 'sw1', 'optional_args': {'port': 8443}}"},
		{eos + "ansible_port=2201", "{}", "hosts:1: ansible_port is the port of SSH, and this login uses the web API"},
		{"ansible_connection=httpapi ansible_port=8443", "{driver: ios}", "hosts:1: ansible_port is the port of the web API, and this login uses SSH"},
		{"ansible_ssh_host=h ansible_port=2201 ansible_user=x ansible_password='{{ p }}'", "{os: eos, fqdn: own, user: u}", "{'os': 'eos', 'fqdn': 'own', 'user': 'u'}"},
		{eos + "ansible_host=h ansible_ssh_host=other", "{}", "hosts:1: ansible_host and ansible_ssh_host differ"},
		{eos + "ansible_host='{{ h }}'", "{}", "hosts:1: 'ansible_host' holds an Ansible template"},
		{eos + "ansible_host=h hostname=leaf", "{hostname: leaf}", "{'hostname': 'leaf', 'driver': 'eos', 'host': 'h'}"},
		{"ansible_host=h hostname=leaf", "{driver: eos, hostname: leaf}", "hosts:1: salt-sproxy would connect to 'hostname'"},
		{eos + "ansible_ssh_common_args='-o ProxyJump=b'", "{}", "hosts:1: with ansible_ssh_common_args"},
		{eos + "ansible_host=h", "{proxytype: dummy}", "{'proxytype': 'dummy'}"},
	} {
		h, err := hostOf(t, files{"hosts": "sw1 " + c.variables}, "hosts", "sw1")
		given, _ := value.ParseYAML(c.login)
		var login *value.Dict
		if err == nil {
			login, err = h.Fill("sw1", given.(*value.Dict))
		}
		got := value.Repr(login.Copy())
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s over %s:\ngot  %s\nwant %s", c.login, c.variables, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"a[01:3]:22 x='[1, {2: \"\\x41\"}]' y=-0b1\n[g:children]\nh\n[h]\nb\n[h:vars]\nv=(1.5e3,) # c",
		"all: {hosts: {'a[a:c]': {x: 010}}, children: {g: {hosts: b, vars: {v: !unsafe x}}}}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		inv, err := (&Files{sources: []file{{text: text}}}).Parse()
		if err != nil {
			return
		}
		if !slices.Equal(inv.Groups[allGroup], inv.Hosts) {
			t.Fatalf("all has %q of %q", inv.Groups[allGroup], inv.Hosts)
		}
		for _, name := range inv.Hosts[:min(len(inv.Hosts), 10)] {
			h, listed, err := inv.Host(name)
			if !listed || err != nil {
				t.Fatal(name, listed, err)
			}
			_, _ = h.Fill(name, nil) // it must not panic
		}
	})
}
