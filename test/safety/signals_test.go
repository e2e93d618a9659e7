package safety

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// TestSignalsAtEveryRequest needs one transport, since signals are handled above the driver.
func TestSignalsAtEveryRequest(t *testing.T) {
	tests := rig.NewAtOnce(t, 4)
	defer tests.Wait()
	for _, s := range scenarios(overEAPI(nil)) {
		for request := range requestsOf(t, s) {
			for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
				for _, after := range []bool{false, true} {
					tests.Run(fmt.Sprintf("%s/request-%d/%s/after=%v", s.name, request+1, signal, after), func(t *testing.T) {
						signalAt(t, s, request+1, signal, after)
					})
				}
			}
		}
	}
}

// signalAt signals a real process just before or just after the switch acts on one request.
func signalAt(t *testing.T, s scenario, number int, signal syscall.Signal, after bool) {
	var requests atomic.Int64
	process := make(chan *os.Process, 1)
	served := make(chan struct{})
	s.over = overEAPI(func(sw http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) != int64(number) {
				sw.ServeHTTP(w, r)
				return
			}
			defer close(served)
			answer := httptest.NewRecorder()
			if after {
				sw.ServeHTTP(answer, r)
			}
			_ = (<-process).Signal(signal)
			if signal == syscall.SIGKILL {
				panic(http.ErrAbortHandler)
			}
			time.Sleep(50 * time.Millisecond) // mostly lets the signal land first; either order must do
			if !after {
				sw.ServeHTTP(answer, r)
			}
			_, _ = w.Write(answer.Body.Bytes())
		})
	})
	tr := newTrial(t, s)
	var stdout, stderr bytes.Buffer
	command := tr.Command(s.call...)
	command.Stdout, command.Stderr = &stdout, &stderr
	testkit.Must(t, command.Start())
	process <- command.Process
	_ = command.Wait()
	<-served
	if signal == syscall.SIGINT {
		tr.checkReport(rig.ParseReply(command.ProcessState.ExitCode(), stdout.Bytes(), stderr.String()))
	}
	tr.checkWhole()
	tr.checkNextRun()
}
