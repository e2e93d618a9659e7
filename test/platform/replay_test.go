package platform

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/internal/modules/selftest"
	"goproxy/internal/program"
	"goproxy/internal/testkit"
	"goproxy/netconfig"
	"goproxy/value"
)

var transcriptPath = flag.String("transcript", "", "a file from goproxy selftest --report, for TestReplay")

// TestReplay runs today's driver against a device's recorded replies.
func TestReplay(t *testing.T) {
	if *transcriptPath == "" {
		t.Skip("name a file with -transcript")
	}
	recorded, replayed := replay(t, *transcriptPath)
	for _, row := range replayed {
		t.Log(row)
	}
	if diff := cmp.Diff(outcomesOf(recorded), outcomesOf(replayed)); diff != "" {
		t.Errorf("(-recorded +replayed):\n%s", diff)
	}
}

// ownNames matches what differs between two runs: the names of sessions and checkpoints, and the numbers of RPCs.
var ownNames = regexp.MustCompile(`goproxy-\w+-(\d{20}-\d+|\d*[ab]\b)|message-id="\d+"`)

// player answers each request with the first recorded reply to it that has not been used.
type player struct {
	mu      sync.Mutex
	left    []selftest.Exchange
	renamed map[string]string
}

func (p *player) tap(request []string, send func() ([]string, error)) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := strings.Join(slices.Compact(slices.Clone(request)), "\n")
	if strings.HasPrefix(asked, "<hello") {
		return send()
	}
	i := slices.IndexFunc(p.left, func(e selftest.Exchange) bool {
		return ownNames.ReplaceAllString(strings.Join(e.Request, "\n"), "") == ownNames.ReplaceAllString(asked, "")
	})
	if i < 0 {
		return nil, drivers.NotSent(fmt.Errorf("the transcript has no reply to %.200q", asked))
	}
	e := p.left[i]
	p.left = slices.Delete(p.left, i, i+1)
	now := ownNames.FindAllString(asked, -1)
	for i, name := range ownNames.FindAllString(strings.Join(e.Request, "\n"), -1) {
		p.renamed[name] = now[i]
	}
	rename := func(text string) string {
		return ownNames.ReplaceAllStringFunc(text, func(name string) string {
			if now, ok := p.renamed[name]; ok {
				return now
			}
			return name
		})
	}
	for i, output := range e.Outputs {
		e.Outputs[i] = rename(output)
	}
	switch {
	case e.Rejected != "":
		return e.Outputs, &drivers.Rejection{Command: drivers.Command{Text: rename(e.Rejected), Line: e.Line}, Reason: e.Error}
	case e.NotSent:
		return e.Outputs, drivers.NotSent(errors.New(e.Error))
	case e.Error != "":
		return e.Outputs, errors.New(e.Error)
	}
	return e.Outputs, nil
}

// replay returns a transcript's table, and the one that its replies give now. A simulator stands in for the connection and the login.
func replay(t *testing.T, path string) (recorded, replayed []selftest.Row) {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	var transcript selftest.Transcript
	// goproxy refuses to load a mask, so each becomes a word.
	testkit.Must(t, json.Unmarshal(regexp.MustCompile(`<masked:?(\w*)>`).ReplaceAll(text, []byte("masked$1")), &transcript))
	if transcript.Version != selftest.TranscriptVersion {
		t.Fatalf("the transcript has version %d", transcript.Version)
	}
	b := benchOver(t, transcript.Driver, transcript.Transport)
	p := &player{left: transcript.Exchanges, renamed: map[string]string{}}
	driver, device := b.connect()
	defer device.End()
	replayed, err = selftest.Run(t.Context(), device, driver.Syntax, transcript.Options, p.tap)
	testkit.Must(t, err)
	return transcript.Rows, replayed
}

// connect returns the bench's driver, and a job's handle on its switch.
func (b *bench) connect() (drivers.Driver, *netconfig.Handle) {
	all := program.New("devel").Drivers
	driver := all[slices.IndexFunc(all, func(d drivers.Driver) bool { return d.Name == b.driver })]
	options, err := value.ParseYAML("{" + b.optionalArgs + "}")
	testkit.Must(b.T, err)
	conn, err := driver.New(drivers.Login{Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute, Options: options.(*value.Dict)})
	testkit.Must(b.T, err)
	b.T.Cleanup(func() { conn.Close() })
	flow := netconfig.Options{StateDir: filepath.Join(b.Dir, "state"), Timeout: time.Second, QueueTimeout: time.Second}
	return driver, netconfig.New(conn, driver.Syntax, flow).Begin("", func(string) {})
}
