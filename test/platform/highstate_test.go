package platform

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/test/internal/rig"
)

// stateResult is one state's part of a run's result.
type stateResult struct {
	ID      string `json:"__id__"`
	Result  *bool
	Comment string
	Changes struct {
		Diff   string
		Config struct{ Out struct{ Running string } } `json:"net.config"`
	}
}

// run is a state run's exit code, output and results by ID.
type run struct {
	rig.Reply
	states map[string]stateResult
}

// highstate makes the given lines the tree, and returns the call that applies it.
func (b *bench) highstate(sls []string, args ...string) []string {
	b.Write("salt/top.sls", "base: {sw1: [main]}\n")
	b.Write("salt/main.sls", strings.Join(sls, "\n"))
	return append([]string{"state.apply"}, args...)
}

func (b *bench) apply(sls []string, args ...string) run {
	b.T.Helper()
	r := run{Reply: b.Call(b.highstate(sls, args...)...), states: map[string]stateResult{}}
	var results map[string]map[string]stateResult
	if err := json.NewDecoder(strings.NewReader(r.Said)).Decode(&results); err != nil {
		b.T.Fatalf("%v: %s", err, r.Said)
	}
	for _, result := range results["sw1"] {
		r.states[result.ID] = result
	}
	return r
}

// managed returns a state that loads a text.
func managed(id, text string, args ...string) string {
	return fmt.Sprintf("%s: {netconfig.managed: [%s]}", id, strings.Join(append(args, "template_source: "+strconv.Quote(text)), ", "))
}

func (b *bench) addsVLAN(id string, number int, args ...string) string {
	return managed(id, fmt.Sprintf(b.vlan, number), args...)
}

// expect checks a run's exit code, and each named state's result and comment against a pattern.
func (r run) expect(t *testing.T, code int, patterns map[string]string) {
	t.Helper()
	if r.Code != code {
		t.Errorf("exit %d, want %d: %s", r.Code, code, r.Said)
	}
	for id, pattern := range patterns {
		s := r.states[id]
		if got := fmt.Sprintf("%v: %s", s.Result != nil && *s.Result, s.Comment); !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("%s: got %q, want %q", id, got, pattern)
		}
	}
}

func (b *bench) checkVLANs(want ...int) {
	b.T.Helper()
	var got []int
	for number := 101; number < 110; number++ {
		if regexp.MustCompile(fmt.Sprintf(`(?m)^ *vlan.*\b%d\b`, number)).MatchString(b.running()) {
			got = append(got, number)
		}
	}
	if b.checkHolds(b.running()); !slices.Equal(got, want) {
		b.T.Errorf("the switch has the VLANs %v, want %v", got, want)
	}
}

const (
	changed = `^true: Configuration changed!\n$`
	notMade = `^false: not made, since the state 'bad' failed, and a run changes a device wholly or not at all`
)

func TestAFailedStateLeavesNothingOfItsRun(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		for name, bad := range map[string]struct{ state, comment string }{
			"rejected":   {managed("bad", b.bad), `^false: <template_source>:2: .*frobnicate`},
			"unrendered": {managed("bad", "{{ '{{ nothing.here }}' }}"), `^false: .*nothing`},
			"no load":    {"bad: test.fail_without_changes", `^false: Failure!`},
		} {
			t.Log(name)
			b.apply([]string{
				managed("same", "\n"), b.addsVLAN("before", 101), bad.state, b.addsVLAN("after", 103), b.addsVLAN("needs", 105, "require: [bad]"),
				b.addsVLAN("bystander", 107, "onfail: [before]"),
			}).expect(t, 1, map[string]string{
				"same": `^true: Already configured`, "before": notMade, "bad": bad.comment, "after": notMade,
				"needs": `^false: One or more requisite failed: main.bad`, "bystander": `^true: State was not run`,
			})
			b.checkHolds(b.old)
		}
	})
}

func TestOnfailStatesRunInANewTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.apply([]string{b.addsVLAN("earlier", 109)})
		b.apply([]string{
			b.addsVLAN("before", 101), managed("bad", b.bad), "undo: {module.run: [net.rollback: [], onfail: [bad]]}",
			b.addsVLAN("rescue", 103, "onfail: [bad]"), b.addsVLAN("after", 105), b.addsVLAN("follows", 107, "onchanges: [rescue]"),
		}).expect(t, 1, map[string]string{"before": notMade, "undo": `^true`, "rescue": changed, "after": notMade, "follows": changed})
		b.checkVLANs(103, 107, 109) // and so the rollback has not undone the job before
	})
}

func TestAGetterFindsTheEarlierLoadsAndARollbackUndoesTheWholeJob(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		reads := func(id string) string { return id + ": {module.run: [net.config: [source: running]]}" }
		r := b.apply([]string{
			b.addsVLAN("a", 101), reads("first"), b.addsVLAN("b", 103), reads("second"), b.addsVLAN("c", 105), reads("third"),
			b.addsVLAN("d", 107), managed("bad", b.bad),
		})
		r.expect(t, 1, map[string]string{"a": changed, "c": changed, "d": notMade + `. What this run had to commit before that stays; goproxy rollback \d+`})
		if seen := r.states["first"].Changes.Config.Out.Running; !strings.Contains(seen, "101") || strings.Contains(seen, "103") {
			t.Errorf("the getter saw %s", seen)
		}
		b.checkVLANs(101, 103, 105)
		jid := regexp.MustCompile(`rollback (\d+)`).FindStringSubmatch(r.Said)[1]
		if diff := b.succeed("rollout.undo", "job='"+jid+"'", "test=True").Diff; !regexp.MustCompile(`(?s)-[^\n]*101.*105`).MatchString(diff) {
			t.Errorf("the dry run shows %q", diff)
		}
		b.checkVLANs(101, 103, 105)
		b.succeed("net.rollback")
		b.checkHolds(b.old)
	})
}

func TestARollbackSparesAnEditBetweenTwoCommitsOfAJob(t *testing.T) {
	t.Parallel()
	b := newBench(t, platforms(t)[0])
	var once sync.Once
	b.sw.Inject(func(request fault.Request) fault.Fault {
		if slices.Contains(request.Commands, "show clock") {
			once.Do(func() { _, _ = b.sw.Exec("configure", "vlan 109") })
		}
		return fault.Fault{}
	})
	b.apply([]string{b.addsVLAN("a", 101), "look: {module.run: [net.cli: [show clock]]}", b.addsVLAN("b", 103)}).expect(t, 0, nil)
	b.refuse("force=True", "net.rollback")
	b.checkVLANs(101, 103, 109)
}

// randomTree returns states that add, change and remove each other's lines, with requisites and dry runs.
func (b *bench) randomTree(random *rand.Rand) (sls []string) {
	texts := []string{"vlan 1%[1]d\n name n%[2]d", "hostname h%[2]d", "ntp server 192.0.2.%[1]d", "interface Loopback%[1]d\n description d%[2]d"}
	switch b.driver {
	case "eos":
		texts = append(texts, "no vlan 1%[1]d", "no ntp server 192.0.2.%[1]d", "no interface Loopback%[1]d", "banner motd\nline %[2]d\nEOF")
	case "junos":
		texts = []string{
			"set vlans v%[1]d vlan-id %[1]d0\nset vlans v%[1]d description n%[2]d", "set system host-name h%[2]d",
			"set system ntp server 192.0.2.%[1]d", "set interfaces ge-0/0/%[1]d description d%[2]d",
		}
	}
	const states = 8
	for i := range states {
		var args []string
		switch kind := random.IntN(8); {
		case kind < 2 && i > 0:
			args = []string{fmt.Sprintf("%s: [s%d]", []string{"require", "onchanges"}[kind], random.IntN(i))}
		case kind == 2 && i > 0:
			sls = append(sls, fmt.Sprintf("t%d: {test.succeed_with_changes: [onchanges: [s%d]]}", i, random.IntN(i)))
		case kind == 3:
			args = []string{"test: True"}
		}
		text := strings.NewReplacer("%[1]d", strconv.Itoa(1+random.IntN(3)), "%[2]d", strconv.Itoa(random.IntN(2))).Replace(texts[random.IntN(len(texts))])
		sls = append(sls, managed(fmt.Sprint("s", i), text, args...))
	}
	return sls
}

// outcomes returns each state's result and the lines that it changed, without the marks that only close a section.
func (r run) outcomes() map[string][]string {
	outcomes := map[string][]string{}
	for id, s := range r.states {
		heading, _, _ := strings.Cut(s.Comment, "\n")
		result, _ := json.Marshal(s.Result)
		lines := []string{string(result), heading}
		for line := range strings.Lines(s.Changes.Diff) {
			if text := strings.TrimSpace(line[1:]); (line[0] == '+' || line[0] == '-') && text != "!" {
				lines = append(lines, line[:1]+text)
			}
		}
		slices.Sort(lines)
		outcomes[id] = lines
	}
	return outcomes
}

func TestBothSettingsOfCommitPerComeToTheSame(t *testing.T) {
	t.Parallel()
	all := platforms(t)
	older := all[0]
	older.start = func(config string, now func() time.Time) (simulator, error) { // its diffs come in hunks
		sw, err := eos.New(eos.Options{Name: "sw1", Config: config, Now: now, Release: eos.Release428, NoDigest: true})
		return arista{sw}, err
	}
	for _, p := range append(all, older) {
		seeds := uint64(2)
		if p.driver == "eos" {
			seeds = 8
		}
		for seed := range seeds {
			t.Run(fmt.Sprint(p.driver, "/", seed), func(t *testing.T) {
				t.Parallel()
				whole, stepwise, random := newBench(t, p), newBench(t, p), rand.New(rand.NewPCG(seed, 0))
				for range 2 { // the second tree meets the first one's config
					sls := whole.randomTree(random)
					want, got := stepwise.apply(sls, "commit_per=state"), whole.apply(sls)
					if diff := cmp.Diff(want.outcomes(), got.outcomes()); diff != "" || want.Code != 0 || got.Code != 0 {
						t.Fatalf("exit %d and %d for\n%s\n(-state +job):\n%s", want.Code, got.Code, strings.Join(sls, "\n"), diff)
					}
					whole.checkHolds(stepwise.running())
				}
			})
		}
	}
}
