//go:build scale && linux

package scale

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
)

// withMACs gives a switch a table of learnt addresses, which its own ports would never fill.
func withMACs(sw http.Handler, count int) http.HandlerFunc {
	entries := make([]map[string]any, count)
	for i := range entries {
		entries[i] = map[string]any{
			"vlanId": 1 + i%4000, "macAddress": fmt.Sprintf("00:1c:73:%02x:%02x:%02x", i>>16, i>>8&0xff, i&0xff), "entryType": "dynamic",
			"interface": fmt.Sprint("Ethernet", 1+i%48), "moves": 1, "lastMove": 1.7e9 + float64(i) + 0.123456,
		}
	}
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("show mac address-table")) {
			sw.ServeHTTP(w, r)
			return
		}
		var request struct{ ID string }
		_ = json.Unmarshal(body, &request)
		table := map[string]any{"unicastTable": map[string]any{"tableEntries": entries}}
		_ = json.NewEncoder(w).Encode(map[string]any{"jsonrpc": "2.0", "id": request.ID, "result": []any{struct{}{}, table}})
	}
}

func TestLargeGetter(t *testing.T) {
	const rows, mostMiB = 100_000, 150
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	site := testbed.NewSite(t)
	sw, err := eos.New(eos.Options{Name: "sw1", Config: site.Read("factory.cfg")})
	testkit.Must(t, err)
	server, err := lab.Serve(withMACs(sw, rows), nil)
	testkit.Must(t, err)
	t.Cleanup(func() { server.Close() })
	site.Manage(map[string]int{"sw1": server.Port()})
	for _, format := range []string{"text", "json", "table", "csv"} {
		t.Run(format, func(t *testing.T) {
			output, cost := testbed.Run(t, 0, site.Command("call", "--device", "sw1", "net.mac", "--out", format)...)
			t.Logf("peak RSS %.0f MiB, CPU %v, %d bytes printed", cost.Peak, cost.CPU, len(output))
			if got := bytes.Count(output, []byte("00:1C:73:")); got != rows || cost.Peak > mostMiB {
				t.Errorf("%d rows in %.0f MiB, want %d in at most %d", got, cost.Peak, rows, mostMiB)
			}
		})
	}
}
