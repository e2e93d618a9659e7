package http

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/moduletest"
	"goproxy/proxy"
	"goproxy/value"
)

func ask(t *testing.T, device *proxy.Device, mode proxy.Mode, url string, keywords *value.Dict) proxy.Result {
	return device.Run(t.Context(), proxy.Request{Function: "http.query", Mode: mode, Args: value.Args{Positional: []any{url}, Keywords: keywords}})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Each row is [path, keywords, [status, type, body] of the reply, the requests that Salt sent, its result].
func TestQueriesMatchSalt(t *testing.T) {
	device := moduletest.NewSite(t, nil, Module()).Device
	for _, row := range moduletest.Rows(t, "testdata/salt.jsonl") {
		reply, _ := value.Items(row[2])
		var sent []any
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent = append(sent, strings.Join([]string{r.Method, r.RequestURI, string(body),
				r.Header.Get("Content-Type"), r.Header.Get("Authorization"), r.Header.Get("X-A")}, "|"))
			status, _ := reply[0].(int)
			if redirect, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
				status, w.Header()["Location"] = redirect, []string{"/end"}
			}
			contentType, text := value.Str(reply[1]), value.Str(reply[2])
			if strings.Contains(contentType, "8859") {
				text = strings.ReplaceAll(text, "é", "\xe9")
			}
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(status)
			fmt.Fprint(w, text)
		}))
		keywords, _ := row[1].(*value.Dict)
		result := ask(t, device, proxy.Real, server.URL+value.Str(row[0]), keywords)
		server.Close()
		wantSent, _ := value.Items(row[3])
		if diff := cmp.Diff([]any{wantSent, row[4]}, []any{sent, moduletest.Shown(result)}); diff != "" {
			t.Errorf("%s: %v\n%s", value.Repr(value.NewList(row[:3]...)), result.Err, diff)
		}
	}
}

func TestADryRunSendsOnlyWhatReads(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	device := moduletest.NewSite(t, nil, Module()).Device
	for method, reads := range map[string]bool{"GET": true, "head": true, "OPTIONS": true, "POST": false, "put": false, "DELETE": false, "PURGE": false} {
		result := ask(t, device, proxy.DryRun, url, value.NewDict("method", method))
		if sent := requests.Swap(0) > 0; sent != reads || errors.Is(result.Err, ErrWouldWrite) == reads {
			t.Errorf("%s: sent is %v, and the error %v", method, sent, result.Err)
		}
	}
	result := ask(t, device, proxy.Real, url, value.NewDict("method", "POST", "test", true))
	if moduletest.Shown(result) != "{}" || requests.Load() > 0 {
		t.Errorf("test=True gave %v, %v after %d requests", result.Value, result.Err, requests.Load())
	}
}

func TestFailuresNameTheCauseAndNoCredential(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/astray":
			http.Redirect(w, r, "/%zz/hunter2", http.StatusFound)
		default:
			fmt.Fprint(w, "hunter2 is no JSON")
		}
	})
	url = strings.Replace(url, "//", "//admin:hunter2@", 1)
	device := moduletest.NewSite(t, nil, Module()).Device
	for _, c := range []struct{ path, keywords, want string }{
		{"/slow", "opts: {http_request_timeout: 0.05}", "HTTP 599: Timeout"},
		{"/drop", "status: true", "{'status': 0, 'error': 'EOF'}"},
		{"/loop", "{}", "HTTP 302: Found"},
		{"/astray", "{}", "malformed URL"},
		{"/%zz", "{}", "not a valid http://"},
		{"/", "opts: {http_max_body: 5}", "size in bytes of a reply"},
		{"/", "{decode: true, decode_type: json}", "cannot read the reply as JSON"},
		{"/", `header_dict: {X-Token: "hunter2\nX-B: c"}`, "invalid header field value"},
		{"/", "text_out: reply.txt", "'text_out' is not supported"},
		{"/", "ca_bundle: ../ca.pem", "outside the configuration folder"},
		{"/", "ca_bundle: goproxy.yml", "holds no PEM certificate"},
	} {
		parsed, err := value.ParseYAML(c.keywords)
		keywords, _ := parsed.(*value.Dict)
		result := ask(t, device, proxy.Real, url+c.path+"?token=hunter2", keywords)
		if got := fmt.Sprint(moduletest.Shown(result), result.Err, err); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s with %s: got %s; want %s", c.path, c.keywords, got, c.want)
		}
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("x-seen", "yes") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	device := moduletest.NewSite(t, map[string]string{"ca.pem": string(bundle)}, Module()).Device
	for keywords, want := range map[*value.Dict]string{
		value.NewDict("headers", true):                        "failed to verify certificate",
		value.NewDict("headers", true, "verify_ssl", false):   "'X-Seen': 'yes'",
		value.NewDict("headers", true, "ca_bundle", "ca.pem"): "'X-Seen': 'yes'",
	} {
		if result := ask(t, device, proxy.Real, server.URL, keywords); !strings.Contains(value.Repr(result.Value), want) {
			t.Errorf("%s: got %s, %v; want %s", value.Repr(keywords), value.Repr(result.Value), result.Err, want)
		}
	}
}

func TestTheConfiguredProxyIsUsed(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "direct") })
	relay := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "relayed") })
	host, port, _ := strings.Cut(strings.TrimPrefix(relay, "http://"), ":")
	device := moduletest.NewSite(t, nil, Module()).Device
	for exempt, want := range map[string]string{host: "{'body': 'direct'}", "other": "{'body': 'relayed'}"} {
		opts := value.NewDict("proxy_host", host, "proxy_port", port, "no_proxy", value.NewList(exempt))
		if result := ask(t, device, proxy.Real, origin, value.NewDict("opts", opts)); moduletest.Shown(result) != want {
			t.Errorf("no_proxy %s: got %v, %v; want %s", exempt, moduletest.Shown(result), result.Err, want)
		}
	}
}
