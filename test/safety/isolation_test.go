package safety

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"goproxy/internal/lab/eos"
	"goproxy/internal/modules/custom"
	"goproxy/internal/program"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
	"goproxy/internal/testkit"
	"goproxy/proxy"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

const (
	fleetSize      = 64 // devices, and also workers
	labSwitches    = 8  // of the devices; the rest have no login
	jobsPerEdit    = 100
	editsPerReload = 10
)

// isolationState changes pillar and an imported list, so a value that jobs shared would grow.
const isolationState = `{% import_yaml 'seen.yml' as seen %}
{% do seen.append(grains.id) %}{% do pillar.visits.append(grains.id) %}
{% set words = [salt['badge.of'](grains.id), pillar.sealed, salt['sdb.get']('sdb://mounted/' ~ grains.id)] + seen + pillar.visits %}
report:
  test.configurable_test_state:
    - changes: false
    - comment: {{ words | join(' ') }}
{% if 'proxy' in pillar %}
port:
  netconfig.managed:
    - template_name: salt://port.j2
    - context: {words: {{ words | json }}}
{% endif %}
`

func TestConcurrentHighstatesSeeOnlyTheirDeviceAndSnapshot(t *testing.T) {
	highstates := 10_000
	if testing.Short() {
		highstates = 1_500
	}
	s, switches := newFleetSite(t)
	rt := host(s)
	var (
		workers sync.WaitGroup
		started atomic.Int64
		reports sync.Map // of each job that configured a switch
		seen    sync.Map // the generations that jobs ran on
	)
	for n := range fleetSize {
		rt.Device(deviceID(n)).KeepConnected()
	}
	edits := make(chan int, highstates/jobsPerEdit)
	for range fleetSize {
		workers.Go(func() {
			for n := int(started.Add(1)); n <= highstates && !t.Failed(); n = int(started.Add(1)) {
				if n%jobsPerEdit == 0 {
					edits <- n / jobsPerEdit
				}
				id, snapshot := deviceID(n%fleetSize), rt.Snapshot()
				generations := generationsOf(t, snapshot)
				seen.Store(generations, true)
				want := fmt.Sprintf("badge-%[1]s gpg-%[1]s sdb-%[1]s %[2]s %[1]s %[3]s %[1]s", id, generations[0], generations[1])
				reports.Store(id+": "+want, true)
				checkHighstate(t, rt.Device(id).RunOn(t.Context(), snapshot, proxy.Request{Function: "state.highstate", ShowSecrets: true}, nil), want)
			}
		})
	}
	go func() { workers.Wait(); close(edits) }()
	for generation := range edits {
		if err := advance(s, rt, generation); err != nil {
			t.Error(err)
		}
	}

	snapshots := 0
	for range seen.Range {
		snapshots++
	}
	if snapshots < 3 {
		t.Errorf("the jobs ran on %d generations, which proves little", snapshots)
	}
	for id, sw := range switches {
		_, description, _ := strings.Cut(sw.Running(), "description badge-")
		description, _, _ = strings.Cut(description, "\n")
		if _, ok := reports.Load(id + ": badge-" + description); !ok || sw.Commits() < 2 {
			t.Errorf("%s has the description %q after %d commits", id, description, sw.Commits())
		}
	}
}

// checkHighstate requires that every state succeeded, and that the report and any new config say want.
func checkHighstate(t *testing.T, result proxy.Result, want string) {
	states, _ := result.Value.(*value.Dict)
	report, _ := states.Get("test_|-report_|-report_|-configurable_test_state").(*value.Dict)
	if result.Err != nil || report.Get("comment") != want {
		t.Errorf("%s: got %s, %v; want the comment %q", result.Device, value.Repr(result.Value), result.Err, want)
	}
	if result.Diff != "" && !strings.Contains(result.Diff+"\n", "+   description "+want+"\n") {
		t.Errorf("%s: got the diff %q, want the description %q", result.Device, result.Diff, want)
	}
}

func TestRotatedPasswordOpensANewConnection(t *testing.T) {
	var (
		passwords   sync.Map // by the client's address
		connections atomic.Int64
		last        atomic.Value // the password of the latest request
	)
	_, served := rig.Serve(t, eos.Options{}, func(sw http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			last.Store(password)
			if first, known := passwords.LoadOrStore(r.RemoteAddr, password); !known {
				connections.Add(1)
			} else if first != password {
				t.Errorf("the connection that sent %q also sent %q", first, password)
			}
			r.SetBasicAuth("admin", "admin")
			sw.ServeHTTP(w, r)
		})
	})
	s := newSecretSite(t)
	s.Write("pillar/top.sls", "base: {sw1: [proxy]}\n")
	s.Write("pillar/proxy.sls", labLogin(served.Port(), "sdb://mounted/password"))
	rt := host(s)
	rt.Device("sw1").KeepConnected() // or each job would close its connection
	previous := ""
	for _, password := range []string{"first-word", "first-word", "second-word", "second-word"} {
		s.Write("mounted/password", password)
		_, err := rt.Refresh(t.Context())
		testkit.Must(t, err)
		before := connections.Load()
		testkit.Must(t, rt.Device("sw1").Run(t.Context(), proxy.Request{Function: "test.ping"}).Err)
		if opened := connections.Load() - before; (opened > 0) != (password != previous) || last.Load() != password {
			t.Errorf("from %q to %q: %d new connections, and the switch was sent %q", previous, password, opened, last.Load())
		}
		previous = password
	}
}

func deviceID(n int) string { return fmt.Sprintf("sw%02d", n) }

func labLogin(port int, password string) string {
	return fmt.Sprintf("proxy: {driver: eos, host: 127.0.0.1, username: admin, password: '%s', optional_args: {transport: http, port: %d}}\n", password, port)
}

// newSecretSite returns a site whose sdb profile "mounted" reads the folder of that name.
func newSecretSite(t *testing.T) rig.Site {
	s := rig.Site{T: t, Dir: t.TempDir()}
	s.Write("goproxy.yml", fmt.Sprintf(`state_dir: state
lock_dir: locks
file_roots: {base: [states]}
pillar_roots: {base: [pillar]}
mounted: {driver: file, dir: %q}
`, filepath.Join(s.Dir, "mounted")))
	s.Write("states/top.sls", "base: {'*': [report]}\n")
	return s
}

func newFleetSite(t *testing.T) (rig.Site, map[string]*eos.Switch) {
	s := newSecretSite(t)
	key, err := openpgp.NewEntity("test", "", "test@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	testkit.Must(t, err)
	var exported bytes.Buffer
	testkit.Must(t, key.SerializePrivateWithoutSigning(&exported, nil))
	s.Write("gpgkeys/secring.gpg", exported.String())
	s.Write("states/report.sls", isolationState)
	s.Write("states/port.j2", "interface Ethernet1\n   description {{ words | join(' ') }}\n")
	s.Write("states/_modules/badge.star", "def of(id):\n    return __salt__['pillar.get']('prefix') + id\n")
	s.Write("pillar/top.sls", "base: {'*': [common, {{ grains.id }}]}\n")
	testkit.Must(t, writeGeneration(s, 0))

	switches := map[string]*eos.Switch{}
	for n := range fleetSize {
		id := deviceID(n)
		pillar := fmt.Sprintf("#!yaml|gpg\nsealed: %q\n", encrypt(t, key, "gpg-"+id))
		if n%(fleetSize/labSwitches) == 0 {
			sw, served := rig.Serve(t, eos.Options{Name: id, Password: "sdb-" + id, Config: "hostname {name}\ninterface Ethernet1\n"}, nil)
			switches[id] = sw
			pillar += labLogin(served.Port(), "sdb://mounted/"+id)
		}
		s.Write("pillar/"+id+".sls", pillar)
		s.Write("mounted/"+id, "sdb-"+id)
	}
	return s, switches
}

func encrypt(t *testing.T, key *openpgp.Entity, plain string) string {
	var block strings.Builder
	armoured, err := armor.Encode(&block, "PGP MESSAGE", nil)
	testkit.Must(t, err)
	message, err := openpgp.Encrypt(armoured, []*openpgp.Entity{key}, nil, nil, nil)
	testkit.Must(t, err)
	_, err = io.WriteString(message, plain)
	testkit.Must(t, err)
	testkit.Must(t, message.Close())
	testkit.Must(t, armoured.Close())
	return block.String()
}

// host loads the site as a command does.
func host(s rig.Site) *proxy.Runtime {
	snapshot, err := source.Load(s.T.Context(), s.Dir, os.Getenv, nil)
	testkit.Must(s.T, err)
	own, err := custom.Load(s.T.Context(), snapshot, program.New("devel").Modules)
	testkit.Must(s.T, err)
	table, err := proxy.NewTable(slices.Concat(program.New("devel").Modules, own)...)
	testkit.Must(s.T, err)
	rt, err := proxy.NewRuntime(table, program.New("devel").Drivers, snapshot)
	testkit.Must(s.T, err)
	s.T.Cleanup(func() { testkit.Must(s.T, rt.Close()) })
	return rt
}

// writeGeneration replaces a state file and a pillar file, each atomically.
func writeGeneration(s rig.Site, n int) error {
	for name, format := range map[string]string{"states/seen.yml": "[state%d]", "pillar/common.sls": "prefix: badge-\nvisits: [pillar%d]"} {
		draft := filepath.Join(s.Dir, "draft")
		if err := os.WriteFile(draft, fmt.Appendf(nil, format, n), 0o600); err != nil {
			return err
		}
		if err := os.Rename(draft, filepath.Join(s.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// advance edits the files, and has the host see them.
func advance(s rig.Site, rt *proxy.Runtime, generation int) error {
	err := writeGeneration(s, generation)
	switch {
	case err != nil:
	case generation%editsPerReload == 0:
		err = rt.Reload(s.T.Context(), os.Getenv, func(*proxy.Runtime) error { return nil })
	default:
		_, err = rt.Refresh(s.T.Context())
	}
	want := [2]string{fmt.Sprint("state", generation), fmt.Sprint("pillar", generation)}
	if got := generationsOf(s.T, rt.Snapshot()); err == nil && got != want {
		return fmt.Errorf("the new snapshot holds %v, want %v", got, want)
	}
	return err
}

// generationsOf returns the words in brackets that [Site.writeGeneration] left in a snapshot.
func generationsOf(t *testing.T, snapshot *source.Snapshot) [2]string {
	read := func(files *tree.Snapshot, name string) string {
		file, err := files.Read(tree.Base, name)
		if err != nil {
			t.Error(err)
		}
		_, word, _ := strings.Cut(file.Text, "[")
		return strings.TrimSuffix(word, "]")
	}
	return [2]string{read(snapshot.LocalFiles(), "seen.yml"), read(snapshot.PillarFiles(), "common.sls")}
}
