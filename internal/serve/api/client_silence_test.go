package api

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/webclient"
	"goproxy/proxy"
)

type emptyHistory struct{ job.Reader }

func (emptyHistory) Runs(context.Context, job.Filter) ([]job.DeviceResult, error) { return nil, nil }

func TestACommandStopsWaitingForADaemonThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const beats = 100
		near, far := net.Pipe()
		defer far.Close()
		go func() {
			request, err := http.ReadRequest(bufio.NewReader(far))
			if err != nil {
				t.Error(err)
				return
			}
			_, _ = io.Copy(io.Discard, request.Body)
			_, _ = io.WriteString(far, "HTTP/1.1 200 OK\r\n\r\n"+`{"jid": "1", "devices": ["sw1"]}`+"\n")
			for range beats {
				time.Sleep(heartbeat)
				_, _ = io.WriteString(far, "\n")
			}
		}()
		client := &Client{base: "http://goproxy", http: webclient.New(webclient.Options{Dial: func(context.Context, string, string) (net.Conn, error) { return near, nil }})}
		start := time.Now()
		running, err := client.Submit(t.Context(), job.Spec{Request: proxy.Request{Function: "test.ping"}, Target: job.Target{IDs: []string{"sw1"}}}, emptyHistory{})
		if err != nil {
			t.Fatal(err)
		}
		run := <-running.Results
		if run.Outcome != job.Interrupted || !strings.Contains(run.Error, "has sent nothing for 2m") || time.Since(start) < beats*heartbeat {
			t.Errorf("after %v: got %+v", time.Since(start), run)
		}
	})
}
