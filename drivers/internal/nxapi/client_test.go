package nxapi

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/dial"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	options := &value.Dict{}
	options.Set("transport", "http")
	options.Set("port", port)
	client, err := New(drivers.Login{Host: host, Username: "admin", Timeout: time.Minute, Options: options}, &dial.Pool{})
	testkit.Must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func TestRecordedReplies(t *testing.T) {
	for name, c := range map[string]struct {
		commands int
		encoding drivers.Encoding
		want     string
	}{
		"show_hostname":               {1, drivers.JSON, `"hostname": "nxos.domain.com"`},
		"show_hostname_raw":           {1, drivers.Text, "nxos.domain.com \n"},
		"show_hostname__show_version": {2, drivers.JSON, "chassis_id"},
		"show_version":                {1, drivers.JSON, "chassis_id"},
		"bogus_command":               {1, drivers.JSON, `the device rejected "": Invalid command`},
		"logging_history_size_200":    {1, drivers.JSON, "null"},
		"logging_history_size_200__logging_history_size_300__logging_history_size_400": {3, drivers.JSON, "null null null"},
	} {
		reply := []byte(testkit.Recording(t, "nxapi/jsonrpc_"+name+"/response.json"))
		outputs, err := read(reply, make([]drivers.Command, c.commands), c.encoding)
		if err != nil {
			outputs = []string{err.Error()}
		}
		if got := strings.Join(outputs, " "); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}
}

// The client asks in JSON-RPC, so a reply in XML, or a bare body, says nothing of its request.
func TestOtherRecordedRepliesAreNotTakenForAnAnswer(t *testing.T) {
	paths := testkit.Recordings(t, "nxapi/xml_*/response.xml")
	for _, path := range append(paths, testkit.Recordings(t, "nxapi/jsonrpc_show_ip_int_brief_vrf_management/response.json")...) {
		reply, err := os.ReadFile(path)
		testkit.Must(t, err)
		if _, err := read(reply, make([]drivers.Command, 1), drivers.JSON); !errors.Is(err, errGarbled) {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

func TestAnOddReplyLeavesTheOutcomeUnknown(t *testing.T) {
	for _, reply := range []string{
		``, `[]`, `{}`, `<html>`, `{"id":1}`, `{"id":2,"result":null}`, `[{"id":1,"result":null},{"id":2,"result":null}]`,
		`{"id":null,"error":{"code":-32700}}`, `{"id":1,"error":{"code":-32603,"message":"Internal error"}}`,
	} {
		_, err := read([]byte(reply), make([]drivers.Command, 1), drivers.Text)
		if _, rejected := errors.AsType[*drivers.Rejection](err); err == nil || rejected || errors.Is(err, drivers.ErrNotSent) {
			t.Errorf("%q gives %v", reply, err)
		}
	}
}

// heedless answers as a release that carries on after an error. It refuses lines with "bad" in them.
type heedless struct {
	sync.Mutex
	requests []string
}

func (h *heedless) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var calls []call
	_ = json.NewDecoder(r.Body).Decode(&calls)
	answers, lines := make([]answer, len(calls)), make([]string, len(calls))
	for i, c := range calls {
		if answers[i].ID, lines[i] = c.ID, c.Params.Command; strings.Contains(lines[i], "bad") {
			answers[i].Error = &failure{Code: -32602, Message: "Invalid params"}
		}
	}
	h.Lock()
	defer h.Unlock()
	h.requests = append(h.requests, strings.Join(lines, ", "))
	w.Header().Set("Content-Type", "application/json-rpc")
	if slices.ContainsFunc(answers, func(a answer) bool { return a.Error != nil }) {
		w.WriteHeader(http.StatusInternalServerError)
	}
	_ = json.NewEncoder(w).Encode(answers) //nolint:errchkjson // the client would fail the test
}

func configure(t *testing.T, client *Client, text string) error {
	t.Helper()
	commands, err := cisco.NXOS().Split(text)
	testkit.Must(t, err)
	return client.Configure(t.Context(), [][]drivers.Command{commands})
}

func TestNothingFollowsARefusedOpener(t *testing.T) {
	var sw heedless
	err := configure(t, clientOf(t, sw.ServeHTTP), "vlan 2\nexit\ninterface mgmt0\n  description a\ninterface bad\n  shutdown\n")
	if rejection, ok := errors.AsType[*drivers.Rejection](err); !ok || rejection.Command.Line != 5 {
		t.Errorf("got %v, want a rejection of line 5", err)
	}
	sw.Lock()
	defer sw.Unlock()
	want := []string{"vlan 2", "vlan 2, exit, interface mgmt0", "interface mgmt0, description a, interface bad"}
	if diff := cmp.Diff(want, sw.requests); diff != "" {
		t.Error(diff)
	}
}

func TestALaterRequestDoesNotClaimThatNothingWasSent(t *testing.T) {
	var (
		sw    heedless
		first sync.Once
	)
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		serve := http.NotFound
		first.Do(func() { serve = sw.ServeHTTP })
		serve(w, r)
	})
	if err := configure(t, client, "vlan 2\n  name a\n"); err == nil || errors.Is(err, drivers.ErrNotSent) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
}
