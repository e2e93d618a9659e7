package nxapi

import (
	"sync/atomic"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/internal/lab"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestTheCookieIsReturned(t *testing.T) {
	var ahead atomic.Int64
	sw, err := nxos.New(nxos.Options{Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	testkit.Must(t, err)
	server, err := lab.Serve(sw, nil)
	testkit.Must(t, err)
	defer server.Close()
	client, err := New(drivers.Login{
		Host: "127.0.0.1", Username: "admin", Passwords: drivers.NewPasswords("N3w", "admin"), Timeout: time.Minute,
		Options: value.NewDict("transport", "http", "port", server.Port()),
	}, &dial.Pool{})
	testkit.Must(t, err)
	defer client.Close()

	for i, step := range []struct {
		before func()
		logins int
	}{
		{func() {}, 1},
		{func() { ahead.Add(int64(9 * time.Minute)) }, 1},
		{func() { ahead.Add(int64(11 * time.Minute)) }, 2},
		{func() { client.Close() }, 3},
	} {
		step.before()
		if _, err := client.Run(t.Context(), []drivers.Command{{Text: "frobnicate"}}, drivers.Text); !drivers.Rejected(err) {
			t.Fatalf("step %d: %v", i, err)
		}
		_, err := client.Run(t.Context(), []drivers.Command{{Text: "show hostname"}}, drivers.Text)
		testkit.Must(t, err)
		if sw.Logins() != step.logins || sw.FailedLogins() != 1 || sw.Cookies() != 1 || sw.Requests() != 2*(i+1) {
			t.Fatalf("step %d: %d logins, %d failed, %d cookies, %d requests", i, sw.Logins(), sw.FailedLogins(), sw.Cookies(), sw.Requests())
		}
	}
}
