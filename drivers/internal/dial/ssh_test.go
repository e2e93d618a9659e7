package dial_test

import (
	"cmp"
	"fmt"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/options"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestAChainOfJumpHosts(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	inner, _ := jumpHost(t, greeter(t))
	outer, _ := jumpHost(t, inner.Address)
	state := t.TempDir()
	dialBy := func(text string) error {
		file := hoptest.File(t, fmt.Sprintf("Host sw1\n ProxyJump %s,inner.test\nHost *\n User ops\n%s", outer.Address, text))
		login := drivers.Login{Host: "sw1", StateDir: state, Options: value.NewDict("ssh_config_file", file, "jump_password", hoptest.Password)}
		opts := options.Of(login)
		route, _ := dial.ReadConfigured(login, opts, &dial.Pool{})
		testkit.Must(t, opts.Err())
		conn, err := route.Dial(t.Context(), device)
		if err == nil {
			echo(t, conn)
			conn.Close()
		}
		return err
	}
	testkit.Must(t, dialBy("StrictHostKeyChecking no"))
	<-inner.Ended
	<-outer.Ended
	if first, second := outer.Asked.Load(), inner.Asked.Load(); first != "inner.test:22" || second != device {
		t.Errorf("the hops were asked for %v and %v", first, second)
	}
	hoptest.Expect(t, dialBy(""), "jump host "+outer.Address, "its host key is not in")
	hoptest.Expect(t, dialBy("StrictHostKeyChecking no\nHostKeyAlias inner.test"), "has changed")
}

func TestSSHConfigCountsAsUnderNAPALM(t *testing.T) {
	file := hoptest.File(t, "Host Far\n ProxyJump ops@bastion\nHost * !bastion\n HostName %h.test\n Port 830\n User file\n IdentityFile key\n")
	for _, tt := range []struct {
		protocol string
		login    drivers.Login
		pairs    []any
		want     string
	}{
		{"SSH", drivers.Login{Host: "sw1"}, nil, "file@sw1.test:830 via , key true"},
		{"SSH", drivers.Login{Host: "sw1", Username: "admin", Password: "x"}, []any{"port", 22}, "admin@sw1.test:830 via , key false"},
		{"SSH", drivers.Login{Host: "sw1"}, []any{"port", 23}, "file@sw1.test:23 via , key true"},
		{"SSH", drivers.Login{Host: "Far"}, []any{"port", 23}, "file@far.test:830 via bastion:22, key true"},
		{"SSH", drivers.Login{Host: "Far"}, []any{"jump_host", "me@mine"}, "file@far.test:830 via mine:22, key true"},
		{"NETCONF", drivers.Login{Host: "sw1", Password: "x"}, []any{"port", 23}, "file@sw1.test:830 via , key true"},
	} {
		tt.login.Options = value.NewDict(append(tt.pairs, "ssh_config_file", file)...)
		opts := options.Of(tt.login)
		server, err := dial.ReadSSH(tt.protocol, tt.login, opts, &dial.Pool{})
		testkit.Must(t, cmp.Or(err, opts.Err()))
		a := server.Access("ssh")
		if got := fmt.Sprintf("%s@%s via %s, key %t", a.Username, a.Address, a.Via, a.ByKey); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}

	login := drivers.Login{Host: "sw1", Options: value.NewDict("ssh_config_file", file+".missing")}
	_, err := dial.ReadSSH("SSH", login, options.Of(login), &dial.Pool{})
	hoptest.Expect(t, err, "optional_args:ssh_config_file", "no such file")
}
