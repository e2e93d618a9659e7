package lab

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"goproxy/internal/lab/fault"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := replaceFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, o Options) (*Lab, generated) {
	t.Helper()
	l, err := Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	var values generated
	if err := json.Unmarshal(read(t, o.Dir, generatedFile), &values); err != nil {
		t.Fatal(err)
	}
	return l, values
}

func showHostname(ctx context.Context, client *http.Client, scheme string, port int) (string, error) {
	const body = `{"jsonrpc":"2.0","method":"runCmds","params":{"version":1,"cmds":["show hostname"]}}`
	url := fmt.Sprintf("%s://admin:admin@127.0.0.1:%d/command-api", scheme, port)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	return string(reply), err
}

func TestTheTreeLeadsToEachSwitch(t *testing.T) {
	for _, transport := range []string{"", "http"} {
		l, values := start(t, Options{Dir: filepath.Join(t.TempDir(), "new"), Count: 3, Transport: transport})
		roots := x509.NewCertPool()
		if transport == "" {
			roots.AppendCertsFromPEM(read(t, values.CAFile))
		}
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		if got := fmt.Sprint(l.IDs()); got != "[sw1 sw2 sw3]" {
			t.Errorf("IDs are %s", got)
		}
		for i, id := range l.IDs() {
			for range 2 {
				if reply, err := showHostname(t.Context(), client, values.Transport, values.Ports[id]); !strings.Contains(reply, `"hostname":"`+id+`"`) {
					t.Errorf("%s answers %q, %v", id, reply, err)
				}
			}
			if requests, connections := l.Switch(id).Requests(), l.servers[i].Connections(); requests != 2 || connections != 1 {
				t.Errorf("%s had %d requests on %d connections", id, requests, connections)
			}
		}
	}
}

func TestASecondStartKeepsEdits(t *testing.T) {
	dir := t.TempDir()
	start(t, Options{Dir: dir, Count: 3})
	certificate := string(read(t, dir, certificateFile))
	write(t, filepath.Join(dir, "pillar/site.sls"), "mine")
	if err := os.Remove(filepath.Join(dir, "salt/top.sls")); err != nil {
		t.Fatal(err)
	}
	if _, values := start(t, Options{Dir: dir, Count: 2}); len(values.Ports) != 2 {
		t.Errorf("ports are %v", values.Ports)
	}
	if string(read(t, dir, "pillar/site.sls")) != "mine" || len(read(t, dir, "salt/top.sls")) == 0 {
		t.Error("an edited file must stay, and a missing one return")
	}
	if string(read(t, dir, certificateFile)) == certificate {
		t.Error("the certificate is the old lab's")
	}
}

func TestRefusals(t *testing.T) {
	foreign, empty := t.TempDir(), t.TempDir()
	write(t, filepath.Join(foreign, generatedFile), `{"ports": {}}`)
	for want, o := range map[string]Options{
		"not a lab's folder":        {Dir: foreign, Count: 1},
		"needs a folder":            {Count: 1},
		"1 to 5000 switches, not 0": {Dir: empty},
		"it supports eos":           {Dir: empty, Count: 1, Platform: "eos,vyos"},
		"only ssh for junos":        {Dir: empty, Count: 1, Platform: "junos", Transport: "https"},
		"it supports https, http":   {Dir: empty, Count: 1, Transport: "telnet"},
	} {
		if _, err := Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, Options{Dir: empty, Count: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
	if entries, err := os.ReadDir(empty); err != nil || len(entries) > 0 {
		t.Errorf("a refused start left %v, %v", entries, err)
	}
}

func TestCloseEndsAHungRequest(t *testing.T) {
	l, values := start(t, Options{Dir: t.TempDir(), Count: 1, Transport: "http"})
	arrived, done := make(chan struct{}), make(chan error)
	l.Switch("sw1").Inject(func(fault.Request) fault.Fault {
		close(arrived)
		return fault.Fault{Kind: fault.Hang}
	})
	go func() {
		_, err := showHostname(t.Context(), &http.Client{Transport: &http.Transport{}}, "http", values.Ports["sw1"])
		done <- err
	}()
	<-arrived
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	if <-done == nil {
		t.Error("the hung request got a reply")
	}
}
