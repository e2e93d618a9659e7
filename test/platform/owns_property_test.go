package platform

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/test/internal/rig"
)

var ownedSeeds = flag.Uint64("owned-seeds", 16, "how many random trees with owns each platform gets; with -short, a quarter of that")

type feature int

const (
	vlans feature = iota
	ntpServers
	neighbours
	accessList
	ports
	features
)

// fact is one setting of one item. The test works out in facts what a switch should hold, and has a fresh switch spell that.
type fact struct {
	feature        feature
	item           int
	setting, value string
}

func (f fact) setsSameAs(other fact) bool { f.value = other.value; return f == other }

// dialect is how a platform's language words facts, and the patterns for them.
type dialect struct {
	base       string
	word       func(f fact, place int) string
	owns, keep [features]string // keep has the place of an item's number
}

func dialectOf(driver string, numbered bool) dialect {
	if driver == "junos" {
		return junosDialect()
	}
	acl, port, base := "ip access-list EDGE", "Et", "router bgp 65000\n"
	switch driver {
	case "eos":
		base += "interface Et2-4\n"
	case "ios":
		acl, port = "ip access-list extended EDGE", "Gi1/0/"
	case "nxos", "nxos_ssh":
		port, base = "Eth1/", "feature bgp\n"+base
	}
	return dialect{
		base: base,
		owns: [features]string{"vlan 101-109", "ntp server *", "router bgp * > neighbor *", acl, "interface " + port + "2-4"},
		keep: [features]string{"vlan 10%d", "ntp server 10.9.9.%d", "router bgp * > neighbor 10.8.8.%d", "", "interface " + port + "%d"},
		word: func(f fact, place int) string {
			setting := strings.TrimSpace(f.setting + " " + f.value)
			switch f.feature {
			case vlans:
				return fmt.Sprintf("vlan 10%d\n%s\n", f.item, strings.TrimRight(" "+setting, " "))
			case ntpServers:
				return fmt.Sprintf("ntp server 10.9.9.%d\n", f.item)
			case neighbours:
				if strings.HasPrefix(driver, "nxos") {
					setting = "\n  " + setting
				}
				return fmt.Sprintf("router bgp 65000\n neighbor 10.8.8.%d %s\n", f.item, setting)
			case accessList:
				if setting = fmt.Sprintf("permit ip host 10.7.7.%d any", f.item); numbered {
					setting = strconv.Itoa(10*(place+1)) + " " + setting
				}
				return acl + "\n " + setting + "\n"
			}
			return fmt.Sprintf("interface %s%d\n %s\n", port, f.item, setting)
		},
	}
}

func junosDialect() dialect {
	return dialect{
		base: "set routing-options autonomous-system 65000\nset protocols bgp group peers type external\n",
		owns: [features]string{"vlans v10*", "system > ntp > server *", "protocols bgp group * > neighbor *", "firewall filter EDGE", "interfaces ge-0/1/*"},
		keep: [features]string{"vlans v10%d", "system ntp server 10.9.9.%d", "protocols bgp group peers neighbor 10.8.8.%d", "", "interfaces > ge-0/1/%d"},
		word: func(f fact, _ int) string {
			setting := strings.NewReplacer("remote-as", "peer-as", "name", "description").Replace(f.setting) + " " + f.value
			switch f.feature {
			case vlans:
				if f.setting == "" {
					setting = fmt.Sprintf("vlan-id 10%d", f.item)
				}
				return fmt.Sprintf("set vlans v10%d %s\n", f.item, setting)
			case ntpServers:
				return fmt.Sprintf("set system ntp server 10.9.9.%d\n", f.item)
			case neighbours:
				return fmt.Sprintf("set protocols bgp group peers neighbor 10.8.8.%d %s\n", f.item, setting)
			case accessList:
				return fmt.Sprintf("set firewall filter EDGE term t%[1]d from source-address 10.7.7.%[1]d/32\nset firewall filter EDGE term t%[1]d then accept\n", f.item)
			}
			return fmt.Sprintf("set interfaces ge-0/1/%d %s\n", f.item, setting)
		},
	}
}

// texts words each fact. An entry's number follows from its place among all the facts.
func (d dialect) texts(facts []fact) (texts []string) {
	place := 0
	for _, f := range facts {
		if texts = append(texts, d.word(f, place)); f.feature == accessList {
			place++
		}
	}
	return texts
}

func randomFacts(random *rand.Rand) (facts []fact) {
	maybe := func(f fact, values ...string) {
		if random.IntN(2) == 0 {
			f.value = values[random.IntN(len(values))]
			facts = append(facts, f)
		}
	}
	for kind := range features {
		items := []int{2, 3, 4, 5, 6}
		if kind == accessList && random.IntN(3) == 0 {
			random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		}
		for _, item := range items {
			if random.IntN(3) == 0 || kind == ports && item > 4 {
				continue
			}
			words := []string{fmt.Sprintf("red%d%d", kind, item), fmt.Sprintf("blue%d%d", kind, item)}
			switch kind {
			case vlans:
				facts = append(facts, fact{kind, item, "", ""})
				maybe(fact{kind, item, "name", ""}, words...)
			case neighbours:
				facts = append(facts, fact{kind, item, "remote-as", "6500" + strconv.Itoa(item)})
				maybe(fact{kind, item, "description", ""}, words...)
			case ports:
				maybe(fact{kind, item, "description", ""}, words...)
				maybe(fact{kind, item, "mtu", ""}, "9000", "9100")
			default:
				facts = append(facts, fact{feature: kind, item: item})
			}
		}
	}
	return facts
}

// mark returns a text that a config has only with the fact, or "".
func (f fact) mark() string {
	switch {
	case f.feature == ntpServers:
		return fmt.Sprintf("10.9.9.%d", f.item)
	case f.feature == accessList:
		return fmt.Sprintf("10.7.7.%d", f.item)
	case f.setting == "name", f.setting == "description", f.setting == "remote-as":
		return f.value
	}
	return ""
}

// ownedCase is a config, a tree, and what the tree should make of that config.
type ownedCase struct {
	dialect
	before, rendered, after []fact
	stateOf                 []int // of each rendered fact
	sls                     []string
}

func randomOwnedCase(random *rand.Rand, driver string) ownedCase {
	c := ownedCase{dialect: dialectOf(driver, random.IntN(2) == 0), before: randomFacts(random), rendered: randomFacts(random)}
	states := 1 + random.IntN(3)
	owns, keeps := make([][]string, states), make([][]string, states)
	for kind := range features {
		isOwned, kept := random.IntN(4) > 0, 0
		if owner := random.IntN(states); isOwned {
			owns[owner] = append(owns[owner], strconv.Quote(c.owns[kind]))
		} else if kind == accessList { // a merge cannot edit one
			c.rendered = slices.DeleteFunc(c.rendered, func(f fact) bool { return f.feature == kind })
		}
		if keeper := random.IntN(states); isOwned && c.keep[kind] != "" && random.IntN(3) == 0 {
			kept = 2 + random.IntN(3)
			keeps[keeper] = append(keeps[keeper], strconv.Quote(fmt.Sprintf(c.keep[kind], kept)))
		}
		var places []int
		for _, f := range c.before {
			if f.feature == kind && (!isOwned || f.item == kept) && !slices.ContainsFunc(c.rendered, f.setsSameAs) {
				c.after = append(c.after, f)
			}
		}
		for _, f := range c.rendered {
			if f.feature == kind {
				c.after, places = append(c.after, f), append(places, random.IntN(states))
			}
		}
		slices.Sort(places) // an item's first setting may have to come before its others
		c.stateOf = append(c.stateOf, places...)
	}
	// A neighbour's AS comes before its other settings.
	rank := func(f fact) int { return 2*int(f.feature) - strings.Count(f.setting, "remote-as") }
	slices.SortStableFunc(c.after, func(a, b fact) int { return rank(a) - rank(b) })
	texts := make([]string, states)
	for i, text := range c.texts(c.rendered) {
		texts[c.stateOf[i]] += text
	}
	for i, text := range texts {
		// NX-OS has no timer for a merge into router bgp.
		c.sls = append(c.sls, managed(fmt.Sprint("s", i), text+"\n", fmt.Sprint("allow_lockout: ", strings.HasPrefix(driver, "nxos")),
			"owns: ["+strings.Join(owns[i], ", ")+"]", "keeps: ["+strings.Join(keeps[i], ", ")+"]"))
	}
	return c
}

// outline returns a config's lines under their sections, sorted but for an ACL's entries.
func outline(config string) (lines []string) {
	var path []string
	var indents []int
	entries := 0
	for raw := range strings.Lines(config) {
		line := strings.TrimRight(strings.TrimSpace(raw), " {;")
		if line == "}" || line == "end" {
			continue
		}
		depth, _ := slices.BinarySearch(indents, len(raw)-len(strings.TrimLeft(raw, " ")))
		path, indents = append(path[:depth], line), append(indents[:depth], len(raw)-len(strings.TrimLeft(raw, " ")))
		if lines = append(lines, strings.Join(path, " > ")); strings.Contains(line, "10.7.7.") {
			entries++
			lines = append(lines, fmt.Sprintf("entry %d is %s", entries, line))
		}
	}
	slices.Sort(lines)
	return lines
}

func (b *bench) loadFacts(d dialect, facts []fact) {
	b.T.Helper()
	b.succeed(b.load(d.base, "allow_lockout=True")...)
	b.succeed(b.load(strings.Join(d.texts(facts), "")+"\n", "allow_lockout=True")...)
}

// applyOwned runs states as a user would: by a saved plan if they ask for one.
func (b *bench) applyOwned(args ...string) {
	b.T.Helper()
	before := b.running()
	r := b.Call(append([]string{"state.apply"}, args...)...)
	if r.Code == 0 {
		return
	}
	// One state alone cannot renumber an ACL that others have changes for, or that it does not own.
	if len(args) > 0 && strings.HasPrefix(args[0], "mods=") && regexp.MustCompile(`run them together|Duplicate sequence`).MatchString(r.Said) {
		b.checkHolds(before)
		return
	}
	if !strings.Contains(r.Said, "saved plan") {
		b.T.Fatal(r.Said)
	}
	if !slices.Contains(args, "commit_per=state") {
		b.checkHolds(before)
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "commit_per=state" })
	plan := regexp.MustCompile(`"fingerprint": "(.*?)"`).FindStringSubmatch(b.succeed(append([]string{"rollout.plan"}, args...)...).Said)[1]
	b.succeed(append([]string{"rollout.apply", "plan=" + plan}, args...)...)
}

func TestWhatStatesOwnBecomesWhatTheTreeRenders(t *testing.T) {
	t.Parallel()
	trials := rig.NewAtOnce(t, 4)
	defer trials.Wait()
	seeds := *ownedSeeds
	if testing.Short() {
		seeds /= 4
	}
	for _, p := range platforms(t) {
		for seed := range seeds {
			trials.Run(fmt.Sprintf("%s/%d", p.driver, seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, uint64(len(p.driver))))
				checkOwnedCase(t, p, randomOwnedCase(random, p.driver), seed%4)
			})
		}
	}
}

func checkOwnedCase(t *testing.T, p platform, c ownedCase, manner uint64) {
	b, fresh := newBench(t, p), newBench(t, p)
	b.loadFacts(c.dialect, c.before)
	fresh.loadFacts(c.dialect, c.after)
	before, want, top := b.running(), outline(fresh.running()), ""
	for i, state := range c.sls {
		b.Write(fmt.Sprintf("salt/s%d.sls", i), state)
		top += fmt.Sprintf("s%d, ", i)
	}
	b.Write("salt/top.sls", "base: {sw1: ["+top+"]}\n")
	t.Logf("before:\n%s\nthe tree:\n%s", strings.Join(c.texts(c.before), ""), strings.Join(c.sls, "\n"))

	if strings.Contains(b.Call("state.apply", "test=True").Said, `"result": null`) == slices.Equal(outline(before), want) {
		t.Error("the dry run is wrong about whether anything would change")
	}
	b.checkHolds(before)
	switch manner {
	case 0:
		b.applyOwned("commit_per=state")
	case 1:
		only := len(c.sls) - 1
		b.applyOwned(fmt.Sprint("mods=s", only))
		for i, f := range c.rendered {
			if had := slices.Contains(c.before, f); f.mark() != "" && c.stateOf[i] != only && strings.Contains(b.running(), f.mark()) != had {
				t.Errorf("a run of the state s%d alone has added or removed %v, which another renders", only, f)
			}
		}
		b.applyOwned()
	default:
		b.applyOwned()
	}
	if diff := cmp.Diff(want, outline(b.running())); diff != "" {
		t.Fatalf("the config (-want +got):\n%s", diff)
	}
	settled := b.running()
	for _, mode := range []string{"test=True", "test=False"} {
		if r := b.succeed("state.apply", mode); strings.Contains(r.Said, `"result": null`) || strings.Contains(r.Said, `"diff"`) {
			t.Errorf("a second run with %s is not empty: %s", mode, r.Said)
		}
	}
	b.checkHolds(settled)
}
