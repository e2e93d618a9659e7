package platform

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const wholeConfig = rig.Factory + "end\n"

// runner is a site that has a folder of configs, and of its devices only their driver.
type runner struct{ rig.Site }

func newRunner(t *testing.T, driver, config string) runner {
	r := runner{rig.NewSite(t, 0, 0)}
	r.Write("pillar/proxy.sls", "proxy: {driver: "+driver+"}\n")
	r.Write("salt/top.sls", "base: {'*': [main]}\n")
	r.Write("configs/site1/sw1.cfg", config)
	return r
}

// expect plans some states offline.
func (r runner) expect(code int, pattern, sls string, flags ...string) string {
	r.T.Helper()
	r.Write("salt/main.sls", sls)
	got := inSite(r.Site, append([]string{"plan", "--target", "*", "--offline", "--configs", filepath.Join(r.Dir, "configs")}, flags...)...)
	if !got.Has(code, "(?s)"+pattern) {
		r.T.Errorf("%s\nwant exit %d with %s\n got %+v", sls, code, pattern, got)
	}
	return got.Stdout + got.Stderr
}

func TestAnOfflinePlanNeedsOnlyTheDriverAndAFile(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		comment := map[bool]string{true: "# ", false: "! "}[b.driver == "junos"]
		r := newRunner(t, b.driver, "\ufeff"+strings.ReplaceAll(comment+"Serial: 123\n"+b.sw.Running(), "\n", "\r\n"))
		r.expect(0, `1 device has nothing to change.*are placeholders`, managed("none", "\n"))
		r.expect(3, `^Offline plan for 1 device: 1 to change\nThis is an estimate.*\+[^\n]*café`, managed("s", b.merge))
		r.expect(3, `-sw1-`, managed("s", strings.Replace(b.merge, "café", "x-{{ grains.hostname }}-x", 1)))
		r.expect(1, `a getter needs the device`, managed("s", "{{ salt['net.arp']().out }}"))
		r.expect(1, `running 'show clock' needs the device`, managed("s", "{{ salt['net.cli']('show clock').out }}"))
		r.expect(0, `nothing to change`, managed("s", "{{ ' ' if 'sw1' in salt['net.config']().out.running else 1 / 0 }}"))
		r.expect(3, `\+[^\n]*renamed`, `s: {netconfig.replace_pattern: [pattern: 'name sw1', repl: 'name renamed']}`)
		r.expect(3, `cannot be planned.*it is a dry run`, managed("s", b.merge, "test: True"))
		r.Write("pillar/proxy.sls", "proxy: {driver: "+b.driver+", username: admin, password: 'sdb://gone/password', optional_args: {ca_file: /gone}}\n")
		r.expect(3, `would cut goproxy off.*the user admin`, managed("s", b.lockout))
		if entries, _ := os.ReadDir(r.Dir); len(entries) != 4 {
			t.Errorf("the plans have left something beside the tree and the configs: %v", entries)
		}
	})
}

func TestAnOfflinePlanRefusesAFileThatIsCutShort(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		config, comment := b.sw.Running(), map[bool]string{true: "#", false: "!"}[b.driver == "junos"]
		newRunner(t, b.driver, config+"\n"+comment+" a tool's note\n\n").expect(0, `nothing to change`, managed("s", "\n"))
		cut := strings.LastIndex(strings.TrimSpace(config), "\n")
		if strings.HasPrefix(b.driver, "nxos") { // it marks no end
			cut = strings.Index(config, "\ninterface ")
		}
		newRunner(t, b.driver, config[:cut]).expect(1, `sw1.cfg cannot be used`, managed("s", "\n"))
	})
}

func TestAnOfflinePlanComparesNoHiddenSecret(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.secret)...)
		owns := "owns: ['snmp-server community *']"
		if b.driver == "junos" {
			owns = "owns: ['snmp community *']"
		}
		second := strings.ReplaceAll(b.secret, plantedSecret, "an0therone")
		for _, hidden := range [][2]string{
			{plantedSecret, "<masked:0123abcd>"}, {plantedSecret, "<removed>"}, {plantedSecret + "[^{\n]*", "<configuration removed> "},
		} {
			r := newRunner(t, b.driver, regexp.MustCompile(hidden[0]).ReplaceAllString(b.sw.Running(), hidden[1]))
			said := r.expect(0, `nothing to change.*cannot be compared`, managed("s", b.secret, owns))
			said += r.expect(3, `\n *\+[^\n]*community`, managed("s", b.secret+second, owns))
			said += r.expect(3, `stale config.*\n *-[^\n]*community`, managed("s", "\n", owns))
			if strings.Contains(said, plantedSecret) || strings.Contains(said, "an0therone") {
				t.Errorf("a secret is shown: %s", said)
			}
		}
	})
}

func TestAnOfflinePlanRunsTheStatesForServices(t *testing.T) {
	t.Parallel()
	const sls = `snmp: {netsnmp.managed: [config: {community: {s3cretcommunity: {mode: ro}}}]}
users: {netusers.managed: [users: {admin: {level: 15, password: '$6$salt$hash'}}]}
ntp: {netntp.managed: [servers: [192.0.2.1]]}
`
	const config = "hostname sw1\nntp server 192.0.2.1\nsnmp-server community <masked:0123abcd> ro\nusername admin privilege 15 role network-admin secret sha512 <secret hidden>\nend\n"
	r := newRunner(t, "eos", config)
	r.expect(0, `nothing to change.*cannot be compared`, sls)
	r.expect(3, `-ntp server 192.0.2.1\n *\+ntp server 192.0.2.2\n\n`, strings.Replace(sls, "192.0.2.1", "192.0.2.2", 1))
}

func TestEveryPageOfAnOfflinePlanSaysWhatItRestsOn(t *testing.T) {
	t.Parallel()
	r, sls := newRunner(t, "eos", wholeConfig), managed("s", "vlan 10")
	r.Write("pillar/top.sls", "base: {sw1: [proxy], sw2: [proxy], sw3: [proxy]}\n")
	r.Write("configs/sw2", wholeConfig)
	r.Write("configs/sw3.dc2", wholeConfig)
	r.Write("configs/.git/sw3", wholeConfig)
	for name, day := range map[string]int{"site1/sw1.cfg": 1, "sw2": 9} {
		at := time.Date(2020, 3, day, 0, 0, 0, 0, time.UTC)
		testkit.Must(t, os.Chtimes(filepath.Join(r.Dir, "configs", name), at, at))
	}
	for _, format := range []string{"text", "markdown", "json", "yaml"} {
		if said := r.expect(1, `an estimate.*2020-03-01.*2020-03-09.*git checkout.*sw3`, sls, "--out", format); strings.Contains(said, "fingerprint") {
			t.Errorf("there is a fingerprint in %s", said)
		}
	}
	r.expect(2, `cannot be saved`, sls, "--save", filepath.Join(r.Dir, "plan"))
	r.Write("configs/sw3", "! nothing\n")
	r.expect(1, `sw3 cannot be used: it has no line of config`, sls)
	r.Write("configs/site2/sw3.txt", wholeConfig)
	r.expect(1, `several files may be its config`, sls)
	if got := inSite(r.Site, "plan", "--device", "sw1", "--offline"); !got.Has(1, `sw1\s+there is no stored config`) {
		t.Errorf("without backups: %+v", got)
	}
}

func TestAnOfflinePlanSendsNothing(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.highstate([]string{managed("s", b.merge), "refresh: {module.run: [saltutil.refresh_grains: []]}"})
		mustRun(b.Site, "call", "--device", "sw1", "backup.save")
		before := b.sw.Requests()
		if got := inSite(b.Site, "plan", "--device", "sw1", "--offline"); !got.Has(3, `(?s)last seen to have.*café.*grains are those of the last contact`) || b.sw.Requests() != before {
			t.Errorf("after %d requests: %+v", b.sw.Requests()-before, got)
		}
	})
}
