package nxos

import (
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// onBothWays runs a test on a switch over NX-API, and on one over SSH.
func onBothWays(t *testing.T, test func(t *testing.T, sw *simulated.Switch, edit func(text string, replace bool) error)) {
	for _, driver := range []drivers.Driver{Driver(), SSHDriver()} {
		t.Run(driver.Name, func(t *testing.T) {
			t.Parallel()
			sw, err := simulated.New(simulated.Options{Name: "sw1"})
			testkit.Must(t, err)
			shell, err := lab.ServeSSH(sw)
			testkit.Must(t, err)
			defer shell.Close()
			web, err := lab.Serve(sw, nil)
			testkit.Must(t, err)
			defer web.Close()
			options := value.NewDict("port", shell.Port(), "fingerprint", shell.Fingerprint())
			if driver.Name == "nxos" {
				options = value.NewDict("transport", "http", "port", web.Port(), "ssh_port", shell.Port(), "ssh_fingerprint", shell.Fingerprint())
			}
			device, err := driver.New(drivers.Login{Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute, Options: options})
			testkit.Must(t, err)
			defer device.Close()
			test(t, sw, func(text string, replace bool) error {
				commands, err := driver.Syntax.Split(text)
				testkit.Must(t, err)
				return device.(drivers.Editor).Edit(t.Context(), drivers.LiveEdit{Texts: [][]drivers.Command{commands}, Replace: replace})
			})
		})
	}
}

func TestAJobIsStoredOnceAndNeverRun(t *testing.T) {
	const job = "scheduler job name B\ncopy running-config startup-config\n\nend-job\n"
	const rest = "scheduler schedule name S\n  job name B\ncli alias name h show version ; show clock\n"
	onBothWays(t, func(t *testing.T, sw *simulated.Switch, edit func(string, bool) error) {
		before, saved := sw.Running()+"feature scheduler\n", sw.Startup()
		expect := func(want string) {
			t.Helper()
			if diff := cisco.NXOS().Diff(before+want, sw.Running()); diff != "" || sw.Startup() != saved {
				t.Errorf("the job has run, or the config differs:\n%s", diff)
			}
		}
		hoptest.Expect(t, edit(job, false), "Invalid command")
		for range 2 {
			testkit.Must(t, edit("feature scheduler\n"+job+rest, false))
			expect(job + rest)
		}
		longer := strings.Replace(job, "\n\n", " ; show clock\n", 1)
		testkit.Must(t, edit(longer, false))
		expect(longer + rest)
		testkit.Must(t, edit(before+job, true))
		expect(job)
	})
}
