package safety

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"goproxy/internal/program"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// BenchmarkLeaf measures what a highstate costs before the device: pillar, states and templates.
// The cost of a job must not grow with the fleet, though the pillar lists every device twice.
func BenchmarkLeaf(b *testing.B) {
	for _, devices := range []int{100, 1000, 5000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) { benchmarkLeaf(b, devices) })
	}
}

// listedTop is a pillar top file that names each device.
const listedTop = `{% import_json "ports.json" as ports %}
base:
  ? {{ ports | join(',') }}
  : [match: list, proxy, site, leaf]
`

func benchmarkLeaf(b *testing.B, devices int) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	dir, ports := b.TempDir(), &value.Dict{}
	check(os.CopyFS(dir, os.DirFS("../../testdata/leaf")))
	for i := range devices {
		ports.Set(fmt.Sprint("sw", i+1), 1)
	}
	text, err := value.FormatJSON(ports, value.JSONStyle{})
	check(err)
	check(os.WriteFile(filepath.Join(dir, "pillar", "ports.json"), []byte(text), 0o600))
	check(os.WriteFile(filepath.Join(dir, "pillar", "top.sls"), []byte(listedTop), 0o600))
	snapshot, err := source.Load(b.Context(), dir, func(name string) string { return map[string]string{"HOME": dir}[name] }, nil)
	check(err)
	table, err := proxy.NewTable(program.New("devel").Modules...)
	check(err)
	rt, err := proxy.NewRuntime(table, program.New("devel").Drivers, snapshot)
	check(err)
	defer rt.Close()

	for _, function := range []string{"test.true", "netconfig.render"} {
		b.Run(function, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				check(rt.Device(fmt.Sprint("sw", i%devices+1)).Run(b.Context(), proxy.Request{Function: function, Mode: proxy.Offline}).Err)
			}
		})
	}
}
