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

	"goproxy/internal/fleet"
	"goproxy/internal/jobs"
)

type emptyHistory struct{}

func (emptyHistory) Runs(context.Context, jobs.Filter) ([]jobs.Run, error) { return nil, nil }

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
		client := newClient("http://goproxy", "", &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }})
		start := time.Now()
		job, err := client.Submit(t.Context(), fleet.Order{Function: "test.ping", Who: fleet.Who{IDs: []string{"sw1"}}}, emptyHistory{})
		if err != nil {
			t.Fatal(err)
		}
		run := <-job.Runs
		if run.Outcome != jobs.Interrupted || !strings.Contains(run.Error, "has sent nothing for 2m") || time.Since(start) < beats*heartbeat {
			t.Errorf("after %v: got %+v", time.Since(start), run)
		}
	})
}
