package api

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/job"
	"goproxy/proxy"
	"goproxy/value"
)

func TestSubmit(t *testing.T) {
	t.Parallel()
	r, auth := newRig(t).start(withTokens), bearer(writeToken)
	const exact = `{"z":1.0,"a":123456789012345678901234567890,"m":[0.1,"010"]}`
	r.expect(http.StatusOK, exact, "POST /v1/jobs?reply=wait", `{"devices": ["sw2"], "function": "test.arg", "args": [`+exact+`]}`, auth...)

	lines := r.expect(http.StatusOK, `"devices":["sw1","sw2"]`, "POST /v1/jobs?reply=stream", `{"target": "*", "function": "test.ping", "batch": 1}`, auth...)
	if strings.Count(lines.body, `"return":true`) != 2 || strings.Count(lines.body, "\n") != 3 {
		t.Errorf("the stream is\n%s", lines.body)
	}

	taken := r.expect(http.StatusAccepted, "", "POST /v1/jobs", `{"devices": ["sw1"], "function": "state.apply"}`, auth...)
	if job := r.ended(taken, writeToken); !strings.Contains(job.body, `"outcome":"changed"`) || r.sw.Commits() != 1 {
		t.Errorf("%d commits from %s", r.sw.Commits(), job.body)
	}
	r.expect(http.StatusOK, `"function":"state.apply","user":"token:ci"`, "GET /v1/jobs?outcome=changed&device=sw1&limit=1", "", auth...)
	r.expect(http.StatusOK, `{"jobs":[]}`, "GET /v1/jobs?until=2000-01-01T00:00:00Z", "", auth...)
	r.expect(http.StatusOK, `"drift":false`, "GET /v1/devices?device=sw1", "", auth...)
	r.expect(http.StatusOK, `"driver":"eos"`, "GET /v1/inventory?target=I@site:ams", "", auth...)
	r.eventually("idle", func() bool { return r.Service.Unfinished() == 0 })
	for _, metric := range []string{
		`goproxy_runs_total{function="state.apply",outcome="changed"} 1`, `goproxy_devices{state="no-login"} 1`,
		`goproxy_device_up{device="sw1"} 1`, `goproxy_device_drift{device="sw1"} 0`, "goproxy_jobs_unfinished 0",
	} {
		r.expect(http.StatusOK, metric, "GET /metrics", "", auth...)
	}
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens)
	const apply = `{"target": "sw1", "function": "state.apply"`
	for _, c := range []struct {
		operation, body string
		status          int
		text            string
	}{
		{"POST /v1/jobs", apply + `, "tset": true}`, 400, "tset is not a known key"},
		{"POST /v1/jobs", apply + `, "test": "true"}`, 400, "test must be true or false"},
		{"POST /v1/jobs", apply + `, "test": null}`, 400, "test must be true or false"},
		{"POST /v1/jobs?test=true", apply + "}", 400, "no query parameter"},
		{"POST /v1/jobs?reply=later", apply + "}", 400, "reply must be"},
		{"POST /v1/jobs", apply + `, "batch": "0%"}`, 400, "batch is wrong"},
		{"POST /v1/jobs", apply + `, "args": "snmp"}`, 400, "args must be a list"},
		{"POST /v1/jobs", apply, 400, "cannot be read"},
		{"POST /v1/jobs", strings.Repeat("[", 10_000), 400, "cannot be read"},
		{"POST /v1/jobs", "[]", 400, "must be a mapping"},
		{"POST /v1/jobs", `{"function": "state.apply"}`, 400, "devices or a target"},
		{"POST /v1/jobs", `{"target": "*", "function": "no.such"}`, 400, "no.such"},
		{"POST /v1/jobs", `{"target": "x*", "function": "test.ping"}`, 422, "no device matched"},
		{"POST /v1/jobs", `{"devices": ["sw9"], "function": "test.ping"}`, 421, "does not hold"},
		{"POST /v1/jobs", apply + strings.Repeat(" ", MaxBody) + "}", 413, "at most"},
		{"GET /v1/jobs?limit=-1", "", 400, "limit must be"},
		{"GET /v1/jobs?outcome=fine", "", 400, "outcome must be"},
		{"GET /v1/jobs/1", "", 404, "no such job"},
		{"POST /v1/jobs/1/cancel", "", 404, "no such job"},
	} {
		r.expect(c.status, c.text, c.operation, c.body, bearer(writeToken)...)
	}
	if n := r.jobCount(); n != 0 {
		t.Errorf("%d jobs ran", n)
	}
}

func TestQueueAndCancel(t *testing.T) {
	t.Parallel()
	r, auth := newRig(t).start(withTokens+"max_jobs: 1"), bearer(writeToken)
	const sleep = `{"target": "sw2", "function": "test.sleep", "args": [600]}`
	taken := r.expect(http.StatusAccepted, "", "POST /v1/jobs", sleep, auth...)
	r.expect(http.StatusTooManyRequests, "", "POST /v1/jobs", sleep, auth...)
	r.expect(http.StatusAccepted, "", fmt.Sprintf("POST /v1/jobs/%s/cancel", taken.field("jid")), "", auth...)
	if job := r.ended(taken, writeToken); !strings.Contains(job.body, "cancel") {
		t.Error(job.body)
	}
	r.stop()
	r.expect(http.StatusServiceUnavailable, "shutting down", "POST /v1/jobs", sleep, auth...)
	r.expect(http.StatusServiceUnavailable, "not ready", "GET /readyz", "")
}

func TestEvents(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens)
	stream := r.open("GET /v1/events", "", bearer(readToken)...)
	defer stream.Body.Close()
	r.Service.Report("", errors.New(planted))
	r.expect(http.StatusAccepted, "", "POST /v1/jobs", `{"target": "sw2", "function": "test.ping"}`, bearer(writeToken)...)
	var kinds []string
	for lines := bufio.NewScanner(stream.Body); len(kinds) < 4 && lines.Scan(); {
		if kind, ok := strings.CutPrefix(lines.Text(), "event: "); ok && kind != "device-changed" {
			kinds = append(kinds, kind)
		}
		if strings.Contains(lines.Text(), planted) {
			t.Errorf("a reader is told %s", lines.Text())
		}
	}
	if got := strings.Join(kinds, " "); got != "trouble job-started run-ended job-ended" {
		t.Errorf("the events are %s", got)
	}
}

func TestSlowReaderOfEventsIsDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens)
	stream := r.open("GET /v1/events", "", bearer(writeToken)...)
	defer stream.Body.Close()
	trouble := errors.New(strings.Repeat("x", 4096))
	for range 2 * eventBacklog { // far more than a socket's buffers hold
		r.Service.Report("", trouble)
	}
	if text, err := io.ReadAll(stream.Body); err != nil || !strings.HasSuffix(string(text), "event: dropped\ndata: {}\n\n") {
		t.Errorf("the stream ends after %d bytes, with %v", len(text), err)
	}
}

func TestClientKeepsValuesExact(t *testing.T) {
	t.Parallel()
	r := newRig(t).start("")
	parsed, err := value.ParseYAML(`{10: 1.0, "10": [.inf, 1.0e+17, "1e3", "yes", "010", "65000:10", " é\n\tx \r\n"], null: {true: "<<"}, 2.5: ""}`)
	must(t, err)
	client := Local(r.Service.Socket())
	spec := job.Spec{Request: proxy.Request{Function: "test.arg", Args: value.Args{Positional: []any{parsed}}, User: "zoë"}, Target: job.Target{Expr: "sw2"}}
	running, err := client.Submit(t.Context(), spec, client)
	must(t, err)
	run := <-running.Results
	if got, want := value.Repr(run.Return.(*value.Dict).Get("args")), value.Repr(value.NewList(parsed)); got != want || run.User != "zoë" {
		t.Errorf("%s got %s\nwant %s", run.User, got, want)
	}
}

func TestClientCancels(t *testing.T) {
	t.Parallel()
	client := Local(newRig(t).start("").Service.Socket())
	ctx, cancel := context.WithCancel(t.Context())
	running, err := client.Submit(ctx, job.Spec{Request: proxy.Request{Function: "test.sleep", Args: value.Args{Positional: []any{600}}}, Target: job.Target{Expr: "*"}}, client)
	cancel()
	must(t, err)
	for range 2 {
		if run := <-running.Results; !strings.Contains(run.Error, "cancel") {
			t.Errorf("%+v", run)
		}
	}
}

func TestClientNeverRepeatsAJob(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handle func(http.ResponseWriter, *http.Request)
		want   error
	}{
		"dies before it reads": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, ErrNotTaken},
		"is stopping": {func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			http.Error(w, `{"error": "stopping"}`, http.StatusServiceUnavailable)
		}, ErrNotTaken},
		"dies having read": {func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			panic(http.ErrAbortHandler)
		}, job.ErrOutcomeUnknown},
		"is behind a gateway that gives up": {func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			http.Error(w, "<html>", http.StatusServiceUnavailable)
		}, job.ErrOutcomeUnknown},
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			c.handle(w, r)
		}))
		client, err := Remote(server.URL, "", nil)
		must(t, err)
		_, err = client.Submit(t.Context(), job.Spec{Request: proxy.Request{Function: "state.apply"}, Target: job.Target{Expr: "*"}}, client)
		if server.Close(); !errors.Is(err, c.want) || requests.Load() != 1 {
			t.Errorf("a server that %s: %v, after %d requests", name, err, requests.Load())
		}
	}
}

func TestClientAsksTheHistory(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		if r.Method == http.MethodPost {
			fmt.Fprint(w, `{"jid": "1", "devices": ["a", "b", "c"]}`+"\n\n"+`{"device": "a", "outcome": "ok"}`+"\n"+`{"device": "b", "out`)
		} else {
			fmt.Fprint(w, `{"runs": [{"device": "b", "outcome": "changed"}, {"device": "c", "outcome": "running"}]}`)
		}
	}))
	defer server.Close()
	client, err := Remote(server.URL, "", nil)
	must(t, err)
	running, err := client.Submit(t.Context(), job.Spec{Request: proxy.Request{Function: "state.apply"}, Target: job.Target{Expr: "*"}}, client)
	must(t, err)
	a, b, c := <-running.Results, <-running.Results, <-running.Results
	if a.Outcome != job.OK || b.Outcome != job.Changed || c.Outcome != job.Interrupted || !strings.Contains(c.Error, "outcome is unknown") {
		t.Errorf("%+v\n%+v\n%+v", a, b, c)
	}
}

func TestRemoteRefusesPlainHTTPOffLoopback(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"http://proxy.invalid:8000", "proxy.invalid:8000", "https://user:s3cret@proxy.invalid"} {
		if _, err := Remote(address, writeToken, nil); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestTheListHasWhatEachRoleMaySee(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + "webhooks: {ticket: {token: " + hookSecret + ", function: test.ping, devices: sw2, comment: {payload: why}}}")
	const order = `{"target": "I@site:fra", "function": "test.echo", "args": ["private"], "comment": "CHG-1"}`
	r.expect(http.StatusOK, "", "POST /v1/jobs?reply=wait", order, bearer(writeToken)...)
	r.expect(http.StatusBadRequest, "at most 500 characters", "POST /v1/jobs", strings.Replace(order, "CHG-1", strings.Repeat("x", 501), 1), bearer(writeToken)...)
	r.ended(r.expect(http.StatusAccepted, "", "POST /v1/hooks/ticket", `{"why": "CHG-2"}`, bearer(hookSecret)...), readToken)

	r.expect(http.StatusOK, `"target":"sw2","comment":"CHG-2"`, "GET /v1/jobs?user=hook:ticket", "", bearer(readToken)...)
	r.expect(http.StatusOK, `"jobs":[]`, "GET /v1/jobs?user=hook:ticket&function=test.echo", "", bearer(readToken)...)
	r.expect(http.StatusOK, `"target":"I@site:fra","comment":"CHG-1"`, "GET /v1/jobs?function=test.echo", "", bearer(writeToken)...)
	r.expect(http.StatusOK, `"args":["private"]`, "GET /v1/jobs?function=test.echo", "", bearer(writeToken)...)
	got := r.expect(http.StatusOK, `"withheld":true`, "GET /v1/jobs?function=test.echo", "", bearer(readToken)...)
	if strings.Contains(got.body, "fra") || strings.Contains(got.body, "private") {
		t.Errorf("a reader got %s", got.body)
	}
}
