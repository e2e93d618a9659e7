package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
)

func TestAnOpenNATSOffLoopbackNeedsAKey(t *testing.T) {
	const far = "nats: 'nats://nats.invalid:4222'"
	for setting, refused := range map[string]bool{
		far:                      true,
		far + ", password: p":    true,
		far + ", ca_file: a.pem": true,
		"nats: '192.0.2.1:4222'": true,
		"nats: ['nats://127.0.0.1', 'tls://[2001:db8::1]:4222']": true,
		"nats: 'nats://u:p@a.invalid, nats://b.invalid'":         true,
		"nats: 'nats://localhost.invalid'":                       true,

		far + ", key: 0123456789abcdef":                                false,
		far + ", user: u, password: p":                                 false,
		far + ", token: t":                                             false,
		far + ", creds_file: a.creds":                                  false,
		far + ", cert_file: a.pem":                                     false,
		"nats: 'nats://t@a.invalid'":                                   false,
		"nats: ['nats://127.0.0.2:1', 'LocalHost:2', 'tls://[::1]:3']": false,
	} {
		dir := salttest.Chdir(t, salttest.Files{"goproxy.yml": "\ncluster: {" + setting + "}"})
		snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
		if err != nil {
			t.Fatal(err)
		}
		err = Check(snapshot.Config())
		if (err != nil) != refused || refused && !strings.HasPrefix(fmt.Sprint(err), "goproxy.yml:2: cluster:nats is off loopback") {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestALoginThatNATSDoesNotCheckIsNone(t *testing.T) {
	for _, token := range []string{"", "t"} {
		nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true, Authorization: token})
		if err != nil {
			t.Fatal(err)
		}
		nats.Start()
		t.Cleanup(nats.Shutdown)
		if !nats.ReadyForConnections(time.Minute) {
			t.Fatal("NATS has not started")
		}
		conn, err := settings{urls: nats.ClientURL(), token: "t"}.connect(func(error) {})
		if err != nil {
			t.Fatal(err)
		}
		err = settings{urls: "nats.invalid", token: "t"}.checkLogin(conn)
		if conn.Close(); errors.Is(err, errNeedsKey) != (token == "") {
			t.Errorf("a server with the token %q: got %v", token, err)
		}
	}
}
