package sshconfig

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/testkit"
)

// inNewHome returns a source with some text, in a home whose ~/.ssh has two more files.
func inNewHome(t *testing.T, text string) Source {
	home := t.TempDir()
	t.Setenv("HOME", home)
	testkit.WriteFile(t, home+"/.ssh/config", "Host own\n HostName own.test\n User me\n")
	testkit.WriteFile(t, home+"/.ssh/conf.d/lab", "User lab\nHost other\n Port 9\nHost sw*\n ProxyJump in@cluded")
	testkit.WriteFile(t, home+"/ssh_config", text)
	return Source{Files: &Files{}, Path: home + "/ssh_config", Dir: home}
}

func way(device Host, jumps []Host) string {
	var stations []string
	for _, h := range append(jumps, device) {
		stations = append(stations, fmt.Sprintf("%s@%s:%d", h.User, h.Name, h.Port))
	}
	return strings.Join(stations, " ")
}

func TestTheWay(t *testing.T) {
	const bastion = "\nHost b\n HostName b.test\n User ops\n Port 2222\n"
	for text, want := range map[string]string{
		"": "@sw1:0",
		"Host sw1\n HostName %h.Test\n Port 830\nHost *\n Port 1\n User u\n Frobnicate yes": "u@sw1.test:830",
		"\ufeffhost=\"sw1\"\tsw2 # leaves\r\n\tproxyjump = b \r\n" + bastion:                "ops@b.test:2222 @sw1:0",
		"Host sw1?\n Port 1\nHost * !sw1\n Port 2\nHost SW1\n Port 3\nHost s?1\n Port 4":    "@sw1:4",
		"Host sw1\n ProxyJump x@corp@b:23,ssh://y@[2001:db8::1]" + bastion:                  "x@corp@b.test:23 y@2001:db8::1:22 @sw1:0",
		"Host sw1\n ProxyJump c@c\nHost c\n ProxyJump b" + bastion:                          "ops@b.test:2222 c@c:22 @sw1:0",
		"Host sw1\n ProxyJump b,c@c\nHost c\n ProxyCommand nc %h %p" + bastion:              "ops@b.test:2222 c@c:22 @sw1:0",
		"Host b\n ProxyJump none\nHost *\n User u\n ProxyJump %r@b\n ProxyCommand nc":       "u@b:22 u@sw1:0",
		"Host sw1\n ProxyCommand none\nHost *\n ProxyJump b":                                "@sw1:0",

		"Host sw1\n ProxyCommand ssh -q -F ~/ssh_config -W %h:%p b" + bastion:                 "ops@b.test:2222 @sw1:0",
		"Host *\n ProxyCommand /usr/bin/ssh own -W '[%h]:%p' -p23":                            "me@own.test:23 @sw1:0",
		"Host *\n ProxyCommand exec ssh -W %h:%p -o 'Port 24' -oUser=o -J own b" + bastion:    "me@own.test:22 o@b:24 @sw1:0",
		"Include conf.d/* missing\nPort 5":                                                    "in@cluded:5 lab@sw1:5",
		"Host other\n Include conf.d/*":                                                       "@sw1:0",
		"HostName real\nMatch host sw1\n Port 1\nMatch host x,rea* originalhost sw1\n Port 2": "@real:2",
		"User u\nMatch !user u\n Port 1\nMatch all\n Port 2":                                  "u@sw1:2",
		"Match host other exec false\n ProxyJump b":                                           "@sw1:0",
		"Port 1\nMatch exec \"test -e x\"\n Port 2\n ForwardAgent yes":                        "@sw1:1",
	} {
		device, jumps, err := inNewHome(t, text).Lookup("sw1", "", false)
		if got := way(device, jumps); got != want || err != nil {
			t.Errorf("%q gives %q, want %q; %v", text, got, want, err)
		}
	}
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\nProxyCommand sshpass -p hunter2 ssh -W %h:%p b":  "ssh_config:2: ProxyCommand: goproxy runs no command",
		"ProxyCommand ssh b nc %h %p":                       "runs no command",
		"ProxyCommand ssh -W other:22 b":                    "runs no command",
		"ProxyCommand ssh -W %h:%p $BASTION":                "runs no command",
		"ProxyCommand ssh -b 192.0.2.1 -W %h:%p b":          "runs no command",
		"ProxyCommand ssh -oBindAddress=::1 -W %h:%p b":     "cannot honour",
		"Match host sw1 exec hunter2\n ProxyJump b":         "ssh_config:1: Match: goproxy cannot tell whether 'exec' holds",
		"Match !localnetwork 10.0.0.0/8\n Include conf.d/*": "'localnetwork'",
		"CanonicalizeHostname yes":                          "cannot honour",
		"ProxyJump b":                                       "leads in a circle",
		"ProxyJump ops:hunter2@b":                           "must be [USER@]HOST[:PORT]",
		"Host sw1\n ProxyJump b,":                           "must be [USER@]HOST[:PORT]",
		"Host sw1\n ProxyJump b:0":                          "ssh_config:2: ProxyJump: needs a port",
		"HostName a:22":                                     "only a name",
		"IdentityFile %C":                                   "no value for %C",
		"Include ~/ssh_config":                              "nested",
		"ProxyJump\n":                                       "has no value",
		"Host \"sw1":                                        "ssh_config:1: Host",
		"H\x00o\x00s\x00t\x00":                              "UTF-8",
	} {
		_, _, err := inNewHome(t, text).Lookup("sw1", "", false)
		hoptest.Expect(t, err, want)
	}
}

func TestKeysAndTrust(t *testing.T) {
	t.Setenv("KEYS", "/keys")
	source := inNewHome(t, `ProxyCommand nc
User file
IdentityFile "~/my keys/%r"
IdentityFile ${KEYS}/%n
CertificateFile cert
IdentitiesOnly yes
IdentityAgent $KEYS
UserKnownHostsFile "/a b" "/c"
HostKeyAlias Leaf
StrictHostKeyChecking accept-new`)
	got, _, err := source.Lookup("sw1", "admin", true)
	testkit.Must(t, err)
	want := Host{
		Name: "sw1", User: "admin", IdentityFiles: []string{source.Dir + "/my keys/admin", "/keys/sw1"},
		CertificateFiles: []string{source.Dir + "/cert"}, IdentitiesOnly: true, Agent: "/keys",
		KnownHostsFiles: []string{"/a b", "/c"}, HostKeyAlias: "leaf", AcceptsNewKey: true,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	testkit.WriteFile(t, source.Path, "Port 7")
	if got, _, err = source.Lookup("sw1", "", false); got.Port != 7 {
		t.Errorf("a changed file gives %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"Host a \"b c\"\n ProxyJump=x", "Match", "=\n#", "Include \\", "_list"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		directives, _ := parse(filepath.Join("dir", "file"), text)
		for _, d := range directives {
			if len(d.words) == 0 {
				t.Errorf("%+v has no words", d)
			}
		}
	})
}
