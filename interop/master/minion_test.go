//go:build interop

package master

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A minion is a running "goproxy run".
type minion struct {
	*harness.Process
	site *site
	dir  string
}

// start runs goproxy on salt-proxy's configuration. Its folder holds nothing else, so the tree can come only from the
// master. Unless the settings name a root_dir, it has new keys.
func (s *site) start(t *testing.T, settings harness.Settings, flags ...string) *minion {
	dir := t.TempDir()
	settings = s.master.Proxy.With(harness.Settings{"root_dir": dir, "acceptance_wait_time": 0.5}).With(settings)
	testkit.Must(t, settings.Write(filepath.Join(dir, "proxy")))
	s.bus.Forget()
	process, err := harness.Start(s.ctx, t, s.binary, append([]string{"run", "-c", dir}, flags...)...)
	testkit.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(process.Explain(s.master.Explain(fmt.Errorf("%s has failed", t.Name()))))
		}
	})
	return &minion{Process: process, site: s, dir: dir}
}

// join plugs in new switches, and returns once goproxy is ready for jobs on them.
func (s *site) join(t *testing.T, settings harness.Settings, ids ...string) *minion {
	s.plug(t, ids...)
	m := s.start(t, harness.Settings{"devices": ids}.With(settings))
	m.awaitStart(t, ids...)
	return m
}

func (m *minion) await(t *testing.T, unmet func() error) {
	t.Helper()
	testkit.Must(t, harness.Await(m.site.ctx, func() error {
		if err := m.Exited(); err != nil {
			return err
		}
		return unmet()
	}))
}

// awaitStart times each further start, since a fleet starts in any order and at its master's pace.
func (m *minion) awaitStart(t *testing.T, ids ...string) {
	t.Helper()
	for silent := slices.Clone(ids); len(silent) > 0; {
		before := len(silent)
		m.await(t, func() error {
			for _, event := range m.site.bus.Seen("salt/minion/*/start") {
				id := strings.Split(event.Tag, "/")[2]
				silent = slices.DeleteFunc(silent, func(other string) bool { return other == id })
			}
			if len(silent) == before {
				return fmt.Errorf("%v have fired no start event", silent)
			}
			return nil
		})
	}
}

// awaitState waits until "goproxy status" gives these devices' links to the master this state.
func (m *minion) awaitState(t *testing.T, state string, ids ...string) {
	t.Helper()
	m.await(t, func() error {
		// Its exit code is about the switches, and it has no output until the proxy listens.
		output, _ := harness.Command(m.site.ctx, m.site.binary, "status", "-c", m.dir, "--out", "json").Output()
		var devices map[string]struct{ Master struct{ State, Error string } }
		if err := json.Unmarshal(output, &devices); err != nil {
			return fmt.Errorf("goproxy status printed %q: %w", output, err)
		}
		for _, id := range ids {
			if link := devices[id].Master; link.State != state {
				return fmt.Errorf("the link of %s is %+v, want %s", id, link, state)
			}
		}
		return nil
	})
}
