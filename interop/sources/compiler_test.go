//go:build interop

package sources

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/value"
)

//go:embed pillar.py
var pillarScript string

// compiler is a site with Salt's pillar compiler, run as a master runs it. salt-call would
// compile twice, show the second what the first gave, and know no nodegroup's members.
type compiler struct {
	*site
	python *harness.Python
}

// pillarJob is what pillar.py reads.
type pillarJob struct {
	Dir       string            `json:"dir"`
	ID        string            `json:"id"`
	Grains    map[string]string `json:"grains"`
	SaltEnv   string            `json:"saltenv"`
	PillarEnv string            `json:"pillarenv"`
	Inline    string            `json:"pillar"` // JSON
}

func newCompiler(t *testing.T) compiler {
	t.Parallel()
	s := newSite(t, "")
	s.write("proxy", "proxy: {proxytype: dummy}\nstate_dir: state\nlock_dir: locks\ngrains: {role: leaf, site: ams 1}\n")
	// Only a state run takes all of saltenv, pillarenv and pillar.
	s.write("salt/show.sls", "show: {test.nop: [pillar: {{ pillar | json(sort_keys=False) | json }}]}")
	return compiler{s, harness.StartPython(s.ctx, t, harness.Salt3006, "-c", pillarScript)}
}

func (c compiler) configure(master string) {
	c.site.configure("id: master\nroot_dir: $DIR/salt-root\nenable_fqdns_grains: false\nfileserver_list_cache_time: 0\nfile_roots: {__env__: [$DIR/salt]}\n" + master)
}

// both returns the pillar that Salt and goproxy give a job.
func (c compiler) both(job pillarJob) (theirs, ours any) {
	c.t.Helper()
	job.Dir, job.Grains = c.dir, map[string]string{"id": job.ID, "role": "leaf", "site": "ams 1"}
	var raw json.RawMessage
	testkit.Must(c.t, c.python.Ask(job, &raw))
	theirs, err := value.ParseJSON(string(raw))
	testkit.Must(c.t, err)

	words := []string{"state.show_low_sls", "show"}
	for key, text := range map[string]string{"saltenv": job.SaltEnv, "pillarenv": job.PillarEnv, "pillar": job.Inline} {
		if text != "" {
			words = append(words, key+"="+text)
		}
	}
	got := c.goproxy(job.ID, words...)
	chunks, _ := got.result.([]any)
	if got.failed || len(chunks) != 1 {
		c.t.Fatalf("%+v\nSalt:\n%s\ngoproxy:\n%s", job, raw, got.said)
	}
	ours, err = value.ParseJSON(fmt.Sprint(chunks[0].(map[string]any)["pillar"]))
	testkit.Must(c.t, err)
	return theirs, ours
}

// equal requires the same pillar of both, with its keys in the same order, and returns it as Python prints it.
func (c compiler) equal(job pillarJob) string {
	c.t.Helper()
	theirs, ours := c.both(job)
	if value.Repr(theirs) != value.Repr(ours) || !value.Truth(ours) {
		c.t.Errorf("%+v\n   Salt: %s\ngoproxy: %s\n%s", job, value.Repr(theirs), value.Repr(ours), testkit.ReadFile(c.t, c.path("master")))
	}
	return value.Repr(ours)
}

// equalButForOrder is for keys that Salt has in the file system's order.
func (c compiler) equalButForOrder(job pillarJob) {
	c.t.Helper()
	if theirs, ours := c.both(job); !value.Equal(theirs, ours) || !value.Truth(ours) {
		c.t.Errorf("%+v\n   Salt: %s\ngoproxy: %s", job, value.Repr(theirs), value.Repr(ours))
	}
}
