package returners_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/returners"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, more ...proxy.Returner) (*proxy.Runtime, error) {
	t.Helper()
	echo := func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) { return args.Get("text"), nil }
	table, err := proxy.NewTable(returners.Module(), proxy.Module{Name: "m", Returners: more, Functions: []proxy.Function{
		{Name: "echo", Doc: "A test.", Params: value.Params{value.Required("text")}, Effect: proxy.Reads, Run: echo},
	}})
	must(t, err)
	snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	must(t, err)
	return proxy.NewRuntime(table, nil, snapshot)
}

func hostWith(t *testing.T, files salttest.Files, more ...proxy.Returner) *proxy.Runtime {
	t.Helper()
	rt, err := open(t, salttest.Chdir(t, files), more...)
	must(t, err)
	return rt
}

// echo runs a job, which must succeed whatever the returners do, and returns its notes.
func echo(t *testing.T, rt *proxy.Runtime, text string) string {
	t.Helper()
	request := proxy.Request{Function: "m.echo", Args: value.Args{Positional: []any{text}}, JID: "7", ShowSecrets: true}
	result := rt.Device("sw1").Run(t.Context(), request)
	if result.Err != nil || result.Value != text {
		t.Errorf("the job gave %v, %v", result.Value, result.Err)
	}
	return strings.Join(result.Notes, "\n")
}

const echoed = `{"id": "sw1", "jid": "7", "fun": "m.echo", "fun_args": ["%[1]s"], "return": "%[1]s", "retcode": 0, "success": true}`

func TestWritersShareAFileLineByLine(t *testing.T) {
	dir := salttest.Chdir(t, salttest.Files{"goproxy.yml": "return: rawfile_json, rawfile_json\nrawfile_json.filename: log/events"})
	text := strings.Repeat("x", 10_000)
	var writers sync.WaitGroup
	for range 4 {
		rt, err := open(t, dir)
		must(t, err)
		for range 5 {
			writers.Go(func() { echo(t, rt, text) })
		}
	}
	writers.Wait()
	got, err := os.ReadFile("log/events")
	must(t, err)
	if string(got) != strings.Repeat(fmt.Sprintf(echoed, text)+"\n", 20) {
		t.Errorf("want 20 whole lines, got %d bytes: %.200s", len(got), got)
	}
	if info, _ := os.Stat("log/events"); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestWebhookSignsAndRetries(t *testing.T) {
	requests := make(chan string, 9)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Hub-Signature-256"), r.Header.Get("Idempotency-Key"), string(body)}, " ")
		if len(requests) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	rt := hostWith(t, salttest.Files{
		"goproxy.yml": "return: webhook\nwebhook.token: t0k\nwebhook: {secret: s3c, ca_file: ca.pem, url: '" + server.URL + "'}",
		"ca.pem":      string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	})
	if notes := echo(t, rt, "hi"); notes != "" || len(requests) != 2 {
		t.Fatalf("%d requests; %s", len(requests), notes)
	}
	body, signature := fmt.Sprintf(echoed, "hi"), hmac.New(sha256.New, []byte("s3c"))
	signature.Write([]byte(body))
	want := fmt.Sprintf("Bearer t0k sha256=%x 7/sw1 %s", signature.Sum(nil), body)
	if diff := cmp.Diff([]string{want, want}, []string{<-requests, <-requests}); diff != "" {
		t.Error(diff)
	}
}

func TestWebhookFailures(t *testing.T) {
	const hangUp = 0
	const waits, kept = "not tried, since an earlier result waits: ", "; the result is kept, and will be sent later"
	// Two jobs make so many requests, and the second has this note.
	for status, want := range map[int]string{
		http.StatusBadRequest:          "2 the destination answered 400 Bad Request; it is not sent again",
		http.StatusFound:               "1 " + waits + "the destination answered 302 Found" + kept,
		http.StatusForbidden:           "1 " + waits + "the destination answered 403 Forbidden" + kept,
		http.StatusInternalServerError: "3 " + waits + "the destination answered 500 Internal Server Error" + kept,
		http.StatusBadGateway:          "3 " + waits + "the destination is unavailable: it answered 502 Bad Gateway" + kept,
		hangUp:                         "3 " + waits + "the destination is unavailable: EOF" + kept,
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			if requests.Add(1); status == hangUp {
				panic(http.ErrAbortHandler)
			}
			http.Redirect(w, r, "/elsewhere", status)
		}))
		rt := hostWith(t, salttest.Files{"goproxy.yml": "return: webhook\nwebhook.url: " + server.URL + "/hunter2"})
		echo(t, rt, "hi")
		note := strings.TrimPrefix(echo(t, rt, "hi"), "the returner 'webhook' failed: ")
		if got := fmt.Sprint(requests.Load(), " ", note); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		server.Close()
	}
}

func TestAHungReturnerCostsOneWaitAndGetsItsResultsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mended, taken := make(chan struct{}), new(atomic.Int32)
		rt := hostWith(t, salttest.Files{"goproxy.yml": "return: [hung, rawfile_json]\nrawfile_json: {filename: events}"},
			proxy.Returner{Name: "hung", Doc: "A test.", Effect: proxy.Reads, Run: func(ctx context.Context, _ proxy.Result) error {
				if <-mended; ctx.Err() == nil {
					taken.Add(1)
				}
				return nil
			}})
		defer rt.RetryReturners(t.Context())(t.Context())
		began := time.Now()
		for range 5 {
			if note := echo(t, rt, "hi"); !strings.Contains(note, "it did not end within 20s; the result is kept") {
				t.Errorf("the note is %q", note)
			}
		}
		if lines, _ := os.ReadFile("events"); time.Since(began) != 20*time.Second || strings.Count(string(lines), "\n") != 5 {
			t.Errorf("after %v the next returner has\n%s", time.Since(began), lines)
		}
		close(mended)
		time.Sleep(time.Minute)
		if note := echo(t, rt, "hi"); note != "" || taken.Load() != 6 {
			t.Errorf("it has taken %d results, and the note is %q", taken.Load(), note)
		}
	})
}

func TestBadOptionsStopStartUp(t *testing.T) {
	for options, want := range map[string]string{
		"":                           "the option webhook.url is missing",
		"webhook: x":                 "webhook must be a mapping of options, not text",
		"webhook.url: 'hunter2:%zz'": "webhook.url must be an http:// or https:// URL",
		"webhook.tokn: hunter2":      "there is no option webhook.tokn; did you mean 'token'?",
		"webhook.token:":             "webhook.token must be text that is not empty",
		`webhook: {url: 'http://localhost', token: "hunter2\nx"}`:  "webhook.token holds a control character",
		"webhook: {url: 'http://localhost', ca_file: goproxy.yml}": "holds no PEM certificate",
	} {
		_, err := open(t, salttest.Chdir(t, salttest.Files{"goproxy.yml": "return: webhook\n" + options}))
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, "goproxy.yml:1: the setting 'return': the returner 'webhook': ") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}
