//go:build interop

package sources

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/source/ansible"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/value"
)

// inventoryWriter makes up inventories whose groups, hosts and files all set the same few variables.
type inventoryWriter struct {
	*rand.Rand
	site *site
}

func (w inventoryWriter) pick(options ...string) string { return options[w.IntN(len(options))] }

func (w inventoryWriter) name() string { return w.pick("a", "b", "c", "d", "e") }

// iniValue is a Python literal, or nearly one.
func (w inventoryWriter) iniValue() string {
	var text string
	for range 1 + w.IntN(3)*w.IntN(3) {
		text += w.pick("0", "1", "010", "4.30", "1e3", "0x1F", "1_000", "-", "+", ".", ",", ", ", " ", ":", "#", "[", "]", "(", ")", "True", "true", "None", "yes",
			"eth", "é", `'x y'`, `"q"`, `'\t\101\d'`, `r'\n'`, `u"z"`, `'''t'''`, "[1, 'b']", "(2,)", "{'k': 1, 'j': [None]}", "{2: 1, 10: 0}", `\`, "=")
	}
	return strings.TrimSpace(text)
}

func (w inventoryWriter) yamlVariables() string {
	return fmt.Sprintf("{%s: %s, from: %d}", w.name(), w.pick("010", "08", "0x10", "4.30", "1e3", "yes", "'no'", "~", "65000:10", "2026-01-02", "[b, a]", "{10: x, 9: y}", "{b: {d: 1, c: 2}, a: 1}"), w.IntN(1000))
}

// write writes one inventory into a folder. Its names start with the prefix, so that many can share one run of Ansible.
func (w inventoryWriter) write(prefix string) {
	const groups = 5
	group := func(i int) string { return fmt.Sprint(prefix, "g", i) }
	host := func() string {
		return prefix + w.pick("h1", "h2", "h3", "h[1:3]", "h[1:3:2]", "h[01:02]", "h[a:b].x[9:10]", "h2:2222", "h[3:4]:22")
	}
	ini := host() + "\n"
	for _, i := range w.Perm(groups) {
		ini += fmt.Sprintf("[%s] # note\n", group(i))
		for range w.IntN(3) {
			ini += fmt.Sprintf("%s %s='%s' %s=%s\n", host(), w.name(), strings.ReplaceAll(w.iniValue(), "'", `'"'"'`), w.name(), w.pick("1", `"a \"b\" \c"`, `a\ b`, "a#b", "''"))
		}
		ini += fmt.Sprintf("[%s:vars]\n; note\n%s = %s\nini%d=%s\n%s\n", group(i), w.name(), w.iniValue(), i, w.iniValue(), w.pick("", "", "ansible_group_priority=5"))
		if i+1 < groups && w.IntN(2) == 0 {
			ini += fmt.Sprintf("[%s:children]\n%s\n", group(i), group(i+1+w.IntN(groups-i-1)))
		}
		if w.IntN(2) == 0 {
			w.site.write("inventory/group_vars/"+group(i)+w.pick("", ".yml", ".yaml", "/a.yml", "/b/c"), w.yamlVariables())
		}
	}
	w.site.write("inventory/"+prefix+"-a", ini)
	w.site.write("inventory/"+prefix+w.pick("-b.yml", "-c/d"), fmt.Sprintf("%s: {vars: %s, hosts: {'%s': %s}, children: {%s: {hosts: {'%s': }}}}",
		group(w.IntN(2)), w.yamlVariables(), host(), w.yamlVariables(), group(2+w.IntN(groups)), host()))
	w.site.write("inventory/host_vars/"+prefix+w.pick("h1", "h2.yml", "h3/x.yml"), w.yamlVariables())
}

func TestAnsible(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	w := inventoryWriter{rand.New(rand.NewPCG(18, 1)), s}
	for i := range 150 {
		w.write(fmt.Sprintf("i%d_", i))
	}
	s.write("inventory/group_vars/all.yml", "a: all\nall: 1")
	s.write("inventory/group_vars/ungrouped", "alone: true")
	s.write("inventory/all", "[all:vars]\nb=all")
	cmd := harness.Command(s.ctx, filepath.Join(withSproxy(s), "ansible-inventory"), "-i", s.path("inventory"), "--list", "--output", s.path("listed"))
	cmd.Dir, cmd.Env = s.dir, slices.Concat(cmd.Env, s.env, []string{"HOME=" + s.path("home"), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true"})
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	text, err := os.ReadFile(s.path("listed"))
	testkit.Must(t, err)
	listed, err := value.ParseJSON(string(text))
	testkit.Must(t, err)
	at := func(path ...string) any {
		v := listed
		for _, key := range path {
			d, _ := v.(*value.Dict)
			v = d.Get(key)
		}
		return v
	}

	files, err := ansible.Read(s.path("inventory"))
	testkit.Must(t, err)
	ours, err := files.Parse()
	testkit.Must(t, err)
	var hostsOf func(group string) []string
	hostsOf = func(group string) []string {
		hosts := value.Strs(value.ZeroOrMany(at(group, "hosts")))
		for _, child := range value.ZeroOrMany(at(group, "children")) {
			hosts = append(hosts, hostsOf(value.Str(child))...)
		}
		return slices.Compact(slices.Sorted(slices.Values(hosts)))
	}
	for group, hosts := range ours.Groups {
		if theirs := hostsOf(group); !slices.Equal(slices.Sorted(slices.Values(hosts)), theirs) {
			t.Errorf("%s has %q, and in Ansible %q", group, hosts, theirs)
		}
	}
	compared := 0
	for _, name := range ours.Hosts {
		host, _, err := ours.Host(name)
		testkit.Must(t, err)
		theirs, _ := at("_meta", "hostvars", name).(*value.Dict)
		if names := slices.Sorted(maps.Keys(host.Variables)); !slices.Equal(names, value.Strs(theirs.Keys())) {
			t.Errorf("%s has %q, and in Ansible %q", name, names, theirs.Keys())
		}
		for key, v := range host.Variables {
			if v.Unknown != "" {
				continue
			}
			if compared++; value.Repr(v.Value) != value.Repr(theirs.Get(key)) {
				t.Errorf("%s: %s of %s is %s, and in Ansible %s", v.Position, key, name, value.Repr(v.Value), value.Repr(theirs.Get(key)))
			}
		}
	}
	if t.Logf("compared %d values of %d hosts in %d groups", compared, len(ours.Hosts), len(ours.Groups)); compared < 5000 {
		t.Error("too few values were known")
	}
}
