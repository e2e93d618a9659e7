//go:build interop

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A job writes its number and the time of rendering, so a second run of it would make a second commit.
const (
	markState    = "mark:\n  netconfig.managed:\n    - template_name: salt://mark.jinja\n    - job: {{ pillar.job }}\n"
	markTemplate = "interface Ethernet1\n   description job {{ job }} at {{ None | strftime('%H%M%S%f') }}\n"
)

const (
	// pause comes between two jobs of one submitter.
	pause = time.Second
	// slice is how many devices a job through an API has.
	slice = 10
)

// keepBusy submits jobs until stop is called: for the whole fleet from the command line, and for a slice of it
// through each instance's API.
func (s *site) keepBusy() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var submitters sync.WaitGroup
	repeat := func(submit func(round int)) {
		submitters.Go(func() {
			for round := 0; ctx.Err() == nil; round++ {
				submit(round)
				time.Sleep(pause)
			}
		})
	}
	repeat(func(int) { s.applyToAll() })
	for number := range s.instances {
		repeat(func(round int) {
			first := (round*len(s.instances) + number) * slice % switches
			_ = s.post(s.instance(number), s.lab.IDs()[first:first+slice]) // An instance that is down accepts nothing.
		})
	}
	return func() {
		cancel()
		submitters.Wait()
	}
}

// applyToAll runs "goproxy apply". Only one may run at a time, since its job is found again by the time.
func (s *site) applyToAll() *job {
	j := s.ledger.newJob(s.lab.IDs())
	var results map[string]json.RawMessage
	j.began = time.Now()
	err := s.goproxy(&results, "apply", "--target", "*", "mark", fmt.Sprintf("pillar={job: %d}", j.number))
	j.ended, j.accepted = time.Now(), err == nil
	if err != nil {
		s.t.Logf("job %d was refused: %v", j.number, err)
	} else if len(results) != switches {
		s.t.Errorf("goproxy apply printed %d results for job %d, want %d", len(results), j.number, switches)
	}
	return j
}

// post submits a job through an instance's API, and does not wait for its runs.
func (s *site) post(in *instance, ids []string) error {
	j := s.ledger.newJob(ids)
	body, err := json.Marshal(harness.Settings{
		"devices": ids, "function": "net.load_template", "args": []string{"salt://mark.jinja"}, "kwargs": harness.Settings{"job": j.number},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, harness.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+in.api+"/v1/jobs", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+apiToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ JID string }
	if body, err = io.ReadAll(response.Body); err != nil || json.Unmarshal(body, &answer) != nil || answer.JID == "" {
		return fmt.Errorf("the API answered %s: %s", response.Status, body)
	}
	j.jid, j.accepted = answer.JID, true
	return nil
}

// An ambush delays one request to a switch, as a network might.
type ambush struct {
	device  *eos.Switch
	session string
	release func()
}

// ambush holds back a switch's next request that names a session and meets a test. It submits a job that makes one.
func (s *site) ambush(t *testing.T, via *instance, id string, wanted func(action string) bool) ambush {
	held, release := context.WithCancel(s.ctx)
	t.Cleanup(release)
	caught, device := make(chan string), s.lab.Switch(id)
	device.Inject(func(request fault.Request) fault.Fault {
		for _, command := range request.Commands {
			rest, isSession := strings.CutPrefix(command, "configure session ")
			if session, action, _ := strings.Cut(rest, " "); isSession && wanted(action) {
				device.Inject(nil)
				select {
				case caught <- session:
					<-held.Done()
				case <-held.Done():
				}
				break
			}
		}
		return fault.Fault{}
	})
	testkit.Must(t, s.post(via, []string{id}))
	select {
	case session := <-caught:
		return ambush{device: device, session: session, release: release}
	case <-time.After(harness.Timeout):
		t.Fatalf("%s got no such request", id)
		return ambush{}
	}
}
