package daemon

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// settledSite is a held switch with three states, behind a front that a test can replace.
type settledSite struct {
	*rig.Fleet
	sw    *eos.Switch
	mu    sync.Mutex
	front http.Handler
}

func newSettledSite(t *testing.T, options eos.Options) *settledSite {
	t.Parallel()
	s := &settledSite{}
	sw, served := rig.Serve(t, options, func(sw http.Handler) http.Handler { s.front = sw; return s })
	s.sw, s.Fleet = sw, &rig.Fleet{Site: rig.NewSite(t, served.Port(), 60)}
	s.Write("salt/top.sls", "base: {'*': [vlans]}\n")
	s.setStates(loads("vlan 10"), loads("vlan 20"), loads("vlan 30"))
	s.Run("--device", "sw1")
	s.apply(`changed=3`)
	s.apply(`Succeeded: 3\n`)
	return s
}

func (s *settledSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	front := s.front
	s.mu.Unlock()
	front.ServeHTTP(w, r)
}

func (s *settledSite) setFront(front http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.front = front
}

func loads(text string) string {
	return fmt.Sprintf("{netconfig.managed: [template_source: %q]}", text)
}

func (s *settledSite) setStates(states ...string) {
	var sls strings.Builder
	for i, state := range states {
		fmt.Fprintf(&sls, "state%d: %s\n", i, state)
	}
	s.Write("salt/vlans.sls", sls.String())
}

// apply returns how many texts a highstate has loaded, and how many requests it has taken.
func (s *settledSite) apply(pattern string, flags ...string) (loads, requests int) {
	s.T.Helper()
	var mu sync.Mutex
	s.sw.Inject(func(request fault.Request) fault.Fault {
		mu.Lock()
		defer mu.Unlock()
		requests, loads = requests+1, loads+strings.Count(strings.Join(request.Commands, " "), " diffs")
		return fault.Fault{}
	})
	s.Expect(0, pattern, append([]string{"apply", "--device", "sw1"}, flags...)...)
	mu.Lock()
	defer mu.Unlock()
	return loads, requests
}

func (s *settledSite) edit(lines ...string) {
	if _, err := s.sw.Exec(append([]string{"configure"}, lines...)...); err != nil {
		s.T.Error(err)
	}
}

func (s *settledSite) digest() []byte {
	digest, _ := s.sw.Exec("show running-config digest")
	return []byte(strings.TrimSpace(digest))
}

func TestAHeldDeviceThatHasNotChangedTakesOneRequest(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	for _, flags := range [][]string{nil, {"--test"}} {
		fewest := 100
		for range 3 { // a job that is held up for a second asks again, and so does a keep-alive
			loads, requests := s.apply(`Succeeded: 3\n`, flags...)
			if fewest = min(fewest, requests); loads > 0 {
				t.Errorf("%v loaded %d texts", flags, loads)
			}
		}
		if fewest != 1 {
			t.Errorf("%v took %d requests", flags, fewest)
		}
	}
	s.setStates(loads("vlan 10"), loads("vlan 20\n name new"), loads("vlan 30"))
	if loads, _ := s.apply(`changed=1`); loads != 3 {
		t.Errorf("read %d diffs, want those of the new text, the one after it, and the commit", loads)
	}
}

func TestNoEditBetweenJobsIsHidden(t *testing.T) {
	s, random := newSettledSite(t, eos.Options{}), rand.New(rand.NewPCG(1, 2))
	missing := map[int]bool{}
	for range 40 {
		switch vlan := 10 + 10*random.IntN(3); random.IntN(5) {
		case 0:
			s.edit(fmt.Sprint("no vlan ", vlan))
			missing[vlan] = true
		case 1:
			s.edit(fmt.Sprint("vlan ", vlan))
			delete(missing, vlan)
		}
		switch dry := random.IntN(3) > 0; {
		case len(missing) == 0:
			s.apply(`Succeeded: 3\n`, fmt.Sprint("--test=", dry))
		case dry:
			s.apply(fmt.Sprintf(`\(unchanged=%d\)`, len(missing)), "--test")
			s.Expect(3, `\+vlan`, "plan", "--device", "sw1")
		default:
			s.apply(fmt.Sprintf(`\(changed=%d\)`, len(missing)))
			clear(missing)
		}
	}
}

func TestAnEmptyDiffDuringAnEditIsNotRemembered(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.setStates(loads("vlan 10"))
	for _, dry := range []string{"--test", "--test=false"} {
		s.edit("no vlan 10")
		var once sync.Once
		s.setFront(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			before, reply := s.digest(), httptest.NewRecorder()
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(" diffs")) {
				once.Do(func() { s.edit("vlan 10") })
			}
			s.sw.ServeHTTP(reply, r)
			// As if the edit had come just after the request's first digest.
			_, _ = w.Write(bytes.Replace(reply.Body.Bytes(), s.digest(), before, 1))
		}))
		s.apply(`Succeeded: 1\n`, dry)
		s.setFront(s.sw)
		s.edit("no vlan 10")
		s.apply(`changed=1`)
	}
}

func TestAChangeWithinTheJobIsNotHidden(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	_, served := rig.Serve(t, eos.Options{}, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.edit("no vlan 30") })
	})
	for _, meddler := range []string{
		loads("no vlan 30"),
		fmt.Sprintf("{module.run: [http.query: ['http://127.0.0.1:%d/', method: POST]]}", served.Port()),
	} {
		s.setStates(loads("vlan 10"), loads("vlan 30"))
		s.apply(`Succeeded: 2\n`)
		s.setStates(loads("vlan 10"), meddler, loads("vlan 30"))
		if s.apply(`changed=2`); !strings.Contains(s.sw.Running(), "vlan 10,20,30") {
			t.Errorf("after %s, VLAN 30 is gone", meddler)
		}
	}
}

func TestAReplaceIsNotTakenForAMerge(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.setStates(`{netconfig.managed: [template_source: "vlan 10", replace: true, allow_lockout: true]}`)
	s.apply(`-vlan 10,20,30`, "--test")
}

func TestAnotherOSVersionIsAskedAgain(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	digest := s.digest()
	s.setFront(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		s.sw.ServeHTTP(reply, r)
		_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(`"4.32.`), []byte(`"4.33.`)))
	}))
	if loads, _ := s.apply(`Succeeded: 3\n`); loads != 3 || !bytes.Equal(digest, s.digest()) {
		t.Errorf("loaded %d texts, want all 3", loads)
	}
}

func TestADeviceWithoutADigestIsAlwaysAsked(t *testing.T) {
	s := newSettledSite(t, eos.Options{NoDigest: true})
	if loads, _ := s.apply(`Succeeded: 3\n`); loads != 3 {
		t.Errorf("loaded %d texts, want all 3", loads)
	}
}

func TestAfterAnEditPillarDoesNotAskTheFormerSwitch(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.Write("pillar/top.sls", "base: {sw1: [proxy, name]}\n")
	s.Write("pillar/name.sls", "{% do salt.net.cli('show hostname') %}")
	s.apply(`Succeeded: 3\n`)
	var asked atomic.Bool
	s.sw.Inject(func(request fault.Request) fault.Fault {
		if slices.Equal(request.Commands[len(request.Commands)-1:], []string{"show hostname"}) {
			asked.Store(true)
		}
		return fault.Fault{}
	})
	if s.Expect(0, `Succeeded: 3\n`, "apply", "--device", "sw1"); !asked.Swap(false) {
		t.Fatal("pillar does not ask the switch")
	}
	_, served := rig.Serve(t, eos.Options{}, func(sw http.Handler) http.Handler { return sw })
	s.Login(served.Port(), 60)
	if s.Expect(0, `changed=3`, "apply", "--device", "sw1"); asked.Load() {
		t.Error("the former switch was asked")
	}
}

func TestAHeldDeviceRefusesALoginThatNoRestartWouldFind(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	login, err := os.ReadFile(filepath.Join(s.Dir, "pillar/proxy.sls"))
	testkit.Must(t, err)
	s.Write("pillar/proxy.sls", "# {{ grains.model }}\n"+string(login))
	s.Expect(1, `proxy.sls:1: .*model`, "apply", "--device", "sw1")
}
