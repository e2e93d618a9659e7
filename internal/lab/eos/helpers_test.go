package eos_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/internal/lab/eos"
)

type object = map[string]any

// A bench is a switch on a real socket, with a clock that the test moves.
type bench struct {
	*eos.Switch
	t              *testing.T
	server         *httptest.Server
	user, password string
	elapsed        atomic.Int64
}

const epoch = 1_700_000_000

func newBench(t *testing.T, o eos.Options) *bench {
	t.Helper()
	b := &bench{t: t, user: "admin", password: "admin"}
	o.Name = "sw1"
	o.Now = func() time.Time { return time.Unix(epoch, b.elapsed.Load()) }
	var err error
	if b.Switch, err = eos.New(o); err != nil {
		t.Fatal(err)
	}
	b.server = httptest.NewServer(b.Switch)
	t.Cleanup(b.server.Close)
	if b.server.Client().Jar, err = cookiejar.New(nil); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) wait(d time.Duration) { b.elapsed.Add(int64(d)) }

type response struct {
	Status int // 0 if the connection was lost
	Body   string
	Result []object
	Error  struct {
		Code    int
		Message string
		Data    []object
	}
}

func (b *bench) post(ctx context.Context, path, body string) response {
	b.t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.server.URL+path, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	if b.user != "" {
		request.SetBasicAuth(b.user, b.password)
	}
	reply, err := b.server.Client().Do(request)
	if err != nil {
		return response{}
	}
	defer func() { _ = reply.Body.Close() }()
	var data bytes.Buffer
	if _, err := io.Copy(&data, reply.Body); err != nil {
		b.t.Fatal(err)
	}
	r := response{Status: reply.StatusCode, Body: data.String()}
	_ = json.Unmarshal(data.Bytes(), &r) // Not every reply is JSON.
	return r
}

func (b *bench) send(params object) response {
	b.t.Helper()
	params["version"] = 1
	body, err := json.Marshal(object{"jsonrpc": "2.0", "method": "runCmds", "id": "1", "params": params})
	if err != nil {
		b.t.Fatal(err)
	}
	return b.post(b.t.Context(), "/command-api", string(body))
}

// try sends "enable" and then commands that are separated by ";".
func (b *bench) try(format, commands string) response {
	b.t.Helper()
	return b.send(object{"format": format, "cmds": strings.Split("enable;"+commands, ";")})
}

func (b *bench) last(format, commands string) object {
	b.t.Helper()
	r := b.try(format, commands)
	if len(r.Result) == 0 {
		b.t.Fatalf("%s: status %d: %s", commands, r.Status, r.Body)
	}
	return r.Result[len(r.Result)-1]
}

// run returns what the last command prints.
func (b *bench) run(commands string) string {
	b.t.Helper()
	output, _ := b.last("text", commands)["output"].(string)
	return output
}

func (b *bench) refuses(commands string, code int, reason string) {
	b.t.Helper()
	if r := b.try("text", commands); r.Error.Code != code || !strings.Contains(r.Body, reason) {
		b.t.Errorf("%s: want error %d with %q, got %s", commands, code, reason, r.Body)
	}
}

func (b *bench) runs(line string) bool { return strings.Contains(b.Running(), line+"\n") }

func check[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
