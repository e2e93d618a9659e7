package history

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/backup"
	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const (
	devices, versions = 1000, 100
	// models is how many devices have records of their own. The rest have copies.
	models = 4
)

// BenchmarkBackups times the real binary, from its start to its exit, on a large fleet's backups.
func BenchmarkBackups(b *testing.B) {
	dir := b.TempDir()
	binary := filepath.Join(dir, "goproxy")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "goproxy/cmd/goproxy").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	testkit.Must(b, os.WriteFile(filepath.Join(dir, "goproxy.yml"), []byte(rig.Settings), 0o600))
	store := statedir.Dir(filepath.Join(dir, "state"))
	fill(b, store.Unsynced())
	size := sizeOnDisk(b, string(store))
	for _, command := range [][2]string{
		{"list", "list -d leaf0500"},
		{"diff", "diff 1 -d leaf0500"},
		{"blame", "blame -d leaf0500"},
		{"list-fleet", "list"},
		{"search", "search ntp.server"},
		{"search-regex", `search -i (vlan|mtu).*\b9214$`},
	} {
		b.Run(command[0], func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				run := exec.CommandContext(b.Context(), binary, append(strings.Fields("backup "+command[1]), "-c", dir)...)
				if output, err := run.CombinedOutput(); err != nil || len(output) == 0 {
					b.Fatalf("%v: %s", err, output)
				}
				cpu += run.ProcessState.UserTime() + run.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "CPU-ms/op")
			b.ReportMetric(float64(size)/(1<<20), "MiB-on-disk")
		})
	}
}

// recorder notes which records a store has been given.
type recorder struct {
	statedir.Store
	written map[[2]string]bool
}

func (c recorder) Put(kind, key string, raw []byte) error {
	c.written[[2]string{kind, key}] = true
	return c.Store.Put(kind, key, raw)
}

func (c recorder) Delete(kind, key string) error {
	delete(c.written, [2]string{kind, key})
	return c.Store.Delete(kind, key)
}

func fill(b *testing.B, store statedir.Store) {
	id := func(n int) string { return fmt.Sprintf("leaf%04d", n) }
	for model := range models {
		records := recorder{store, map[[2]string]bool{}}
		addVersions(b, backup.Open(records, id(model)), model)
		for record := range records.written {
			raw, err := store.Get(record[0], record[1])
			testkit.Must(b, err)
			for n := model + models; n < devices; n += models {
				testkit.Must(b, store.Put(record[0], strings.Replace(record[1], id(model), id(n), 1), raw))
			}
		}
	}
}

// addVersions stores a leaf's config of about 1,000 lines, and edits one to three ports for each further version.
func addVersions(b *testing.B, log backup.Log, model int) {
	random := rand.New(rand.NewPCG(uint64(model), 0))
	port := func(n int) string {
		return fmt.Sprintf("interface Ethernet%d\n   description srv-%06x eth%d\n   mtu %d\n   switchport access vlan %d\n   spanning-tree portfast\n   storm-control broadcast level 1\n!\n",
			n+1, random.IntN(1<<24), n%2, 9200+random.IntN(15), 100+random.IntN(60))
	}
	head := fmt.Sprintf("hostname leaf%d\nntp server 192.0.2.1\nntp server 192.0.2.2\nsnmp-server community %s ro\n!\n", model, community)
	tail := fmt.Sprintf("router bgp %d\n", 65000+model)
	for n := range 60 {
		head += fmt.Sprintf("vlan %d\n   name tenant-%04x\n!\n", 100+n, random.IntN(1<<16))
		tail += fmt.Sprintf("   neighbor 10.%d.%d.1 remote-as %d\n   neighbor 10.%[1]d.%[2]d.1 peer group SPINES\n", model, n, 64512+n)
	}
	ports := make([]string, 100)
	for n := range ports {
		ports[n] = port(n)
	}
	for v := range versions {
		for range 1 + random.IntN(3) {
			n := random.IntN(len(ports))
			ports[n] = port(n)
		}
		version := backup.Version{Time: time.Now().Add(time.Duration(v-versions) * time.Hour), Driver: "eos", Origin: backup.Origin{
			Cause: backup.ByJob, User: "ann", JID: fmt.Sprintf("2030%016d", random.Int64N(1e16)), Comment: fmt.Sprint("CHG-", random.IntN(1e5)),
			Revision: fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32()),
		}}
		_, _, err := log.Add(version, backup.NewConfig(head+strings.Join(ports, "")+tail+"!\nend\n", strings.NewReplacer(community, "***").Replace))
		testkit.Must(b, err)
	}
}

// sizeOnDisk counts whole blocks, as du does.
func sizeOnDisk(b *testing.B, dir string) (size int64) {
	testkit.Must(b, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return err
	}))
	return size
}
