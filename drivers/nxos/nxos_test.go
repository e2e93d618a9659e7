package nxos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/options"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// loginWith returns a login that is never dialled.
func loginWith(t *testing.T, optionalArgs string) drivers.Login {
	t.Helper()
	parsed, err := value.ParseJSON(optionalArgs)
	testkit.Must(t, err)
	return drivers.Login{Host: "sw1.invalid", Username: "admin", Password: "admin", Options: parsed.(*value.Dict), StateDir: t.TempDir()}
}

func TestCheckChange(t *testing.T) {
	for _, c := range []struct {
		options string
		replace bool
		timer   time.Duration
		want    string
	}{
		{`{}`, false, 0, "<nil>"},
		{`{}`, true, 30 * time.Second, "<nil>"},
		{`{}`, true, time.Hour, "<nil>"},
		{`{}`, true, 29 * time.Second, "from 30 to 3600 seconds"},
		{`{}`, true, time.Hour + time.Second, "from 30 to 3600 seconds"},
		{`{}`, false, time.Minute, "not for a merge"},
		{`{"port": 8443}`, false, 0, "<nil>"},
		{`{"port": 8443}`, true, 0, "optional_args:ssh_port"},
		{`{"port": 8443, "ssh_port": 8022}`, true, 0, "<nil>"},
	} {
		device, err := Driver().New(loginWith(t, c.options))
		testkit.Must(t, err)
		if got := fmt.Sprint(device.(drivers.Limiter).CheckChange(c.replace, c.timer)); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestSSHGetsNoneOfTheOptionsOfTLS(t *testing.T) {
	login := loginWith(t, `{"port": 443, "fingerprint": "SHA256:a", "cert_file": "a", "key_file": "b"}`)
	got := options.Of(overSSH(login, options.Of(login)))
	if got.Port("port", 0) != 22 || got.Text("fingerprint", "") != "" || got.Text("key_file", "") != "" {
		t.Errorf("got the port %d, and %q", got.Port("port", 0), got.Text("fingerprint", "")+got.Text("key_file", ""))
	}
	if login.Options.Get("key_file") != "b" {
		t.Error("the login's own options have changed")
	}
}

func TestARefusalQuotesNoSecret(t *testing.T) {
	err := refusal("rollback", "Syntax error while parsing 'snmp-server community hunter2 group a'\nRollback failed.\n")
	hoptest.Expect(t, err, "community <removed> group a", "Rollback failed")
}

func TestBadOptions(t *testing.T) {
	for optionalArgs, key := range map[string]string{
		`{"ssh_port": "x"}`: "ssh_port", `{"transport": "ssh"}`: "transport", `{"dest_file_system": "bootflash: ; reload"}`: "dest_file_system",
	} {
		if _, err := Driver().New(loginWith(t, optionalArgs)); !strings.Contains(fmt.Sprint(err), "optional_args:"+key) {
			t.Errorf("%s gives %v", optionalArgs, err)
		}
	}
}
