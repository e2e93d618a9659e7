//go:build scale && linux

package scale

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// binary is what `make build` has made, unless another build is to be measured.
func binary() string { return cmp.Or(os.Getenv("SCALE_BINARY"), "../bin/goproxy") }

// held is a running `goproxy run`.
type held struct {
	t   *testing.T
	pid int
}

// hold starts the long-lived proxy, and waits until it has tried every device.
func (s *site) hold() held {
	t, began := s.t, time.Now()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), binary(), "run", "-c", s.dir)
	command.Stderr = &log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = time.Minute
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		if _ = command.Wait(); !command.ProcessState.Success() {
			t.Errorf("goproxy run ended with %s:\n%s", command.ProcessState, &log)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	listening := time.Since(began)
	_, socket, _ := strings.Cut(strings.TrimSpace(line), "socket=")
	awaitReady(t, socket)
	h := held{t: t, pid: command.Process.Pid}
	t.Logf("takes jobs after %.2f s; ready after %.2f s, and %.2f s of CPU", listening.Seconds(), time.Since(began).Seconds(), h.cpu().Seconds())
	return h
}

func awaitReady(t *testing.T, socket string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/readyz", nil)
	must(t, err)
	for {
		response, err := transport.RoundTrip(request)
		must(t, err)
		if response.Body.Close(); response.StatusCode == http.StatusOK {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (h held) proc(name string) string {
	text, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(h.pid), name))
	must(h.t, err)
	return string(text)
}

// cpu returns the user and system time that the process has used.
func (h held) cpu() time.Duration {
	const tick, userField = 10 * time.Millisecond, 11 // counted from the one after the name
	_, fields, _ := strings.Cut(h.proc("stat"), ") ")
	var user, system int
	_, err := fmt.Sscan(strings.Join(strings.Fields(fields)[userField:], " "), &user, &system)
	must(h.t, err)
	return time.Duration(user+system) * tick
}

// memory is in MiB.
type memory struct{ rss, pss, peak float64 }

func (m memory) String() string {
	return fmt.Sprintf("RSS %.1f MiB, PSS %.1f MiB, peak RSS so far %.1f MiB", m.rss, m.pss, m.peak)
}

// settledMemory leaves the process alone for a while, and then measures it.
func (h held) settledMemory() memory {
	time.Sleep(settleTime)
	text := h.proc("smaps_rollup") + h.proc("status")
	field := func(name string) float64 {
		_, rest, _ := strings.Cut(text, "\n"+name+":")
		var kib float64
		_, err := fmt.Sscan(rest, &kib)
		must(h.t, err)
		return kib / 1024
	}
	return memory{rss: field("Rss"), pss: field("Pss"), peak: field("VmHWM")}
}
