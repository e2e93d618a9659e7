package netconfig_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/netconfig"
	"goproxy/value"
)

func neighbours(lines int) string {
	var text strings.Builder
	text.WriteString("router bgp 65000\n")
	for n := range lines / 2 {
		fmt.Fprintf(&text, "   neighbor 10.0.%d.%d remote-as 65001\n   neighbor 10.0.%[1]d.%[2]d password 7 secret%d\n", n/250, n%250+1, n)
	}
	return text.String()
}

// BenchmarkFlow takes a text of 750 lines to a simulated switch, whose own time counts too.
func BenchmarkFlow(b *testing.B) {
	check := func(_ any, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	sw, err := simulated.New(simulated.Options{Name: "sw1"})
	check(sw, err)
	server, err := lab.Serve(sw, nil)
	check(server, err)
	defer server.Close()
	driver, options := eos.Driver(), value.NewDict("transport", "http", "port", server.Port())
	conn, err := driver.New(drivers.Login{Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute, Options: options})
	check(conn, err)
	defer conn.Close()
	device := netconfig.New(conn, driver.Syntax, netconfig.Options{StateDir: b.TempDir(), Timeout: time.Minute, QueueTimeout: time.Minute})

	text := neighbours(750)
	for _, kind := range []string{"commit", "no change", "remembered"} {
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				h, change := device.Begin("", func(string) {}), netconfig.Change{Text: text}
				switch kind {
				case "commit":
					change.Text += fmt.Sprint("hostname h", n)
				case "remembered":
					h.UseNoopCache()
				}
				check(h.Apply(b.Context(), change))
				h.End()
			}
		})
	}
}
