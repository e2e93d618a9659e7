package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/cli/output"
	"goproxy/internal/job"
	"goproxy/internal/plan"
	"goproxy/proxy"
	"goproxy/value"
)

func summaryOf(t *testing.T, style output.Style, runs ...job.DeviceResult) string {
	t.Helper()
	s := summary{groups: plan.Groups[job.Outcome]{}}
	for _, run := range runs {
		s.add(run)
	}
	var text strings.Builder
	if err := s.write(&text, style); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSummaryGroupsWhatIsAlike(t *testing.T) {
	runs := []job.DeviceResult{
		{Run: proxy.Run{Device: "port1", Diff: "@@ -1,2 +1,3 @@\n interface Ethernet1\n    mtu 9000\n+   shutdown"}, Outcome: job.Pending},
		{Run: proxy.Run{Device: "port2", Diff: "@@ -1,2 +1,3 @@\n interface Ethernet2\n    mtu 9000\n+   shutdown"}, Outcome: job.Pending},
		{Run: proxy.Run{Device: "port3", Diff: "@@ -7,2 +7,3 @@\n    description \x1b[2J\n+   shutdown"}, Outcome: job.Pending},
		{Run: proxy.Run{Device: "files"}, Outcome: job.Pending},
		{Run: proxy.Run{Device: "same"}, Outcome: job.OK},
		{
			Run:     proxy.Run{Device: "half", Diff: "+a"},
			Outcome: job.Failed, Return: value.NewDict(
				"netconfig_|-bgp_|-bgp_|-managed", value.NewDict("result", false, "comment", "requisite failed", "__run_num__", 2),
				"netconfig_|-vlans_|-vlans_|-managed", value.NewDict("result", false, "comment", "bad\n  line", "__run_num__", 1),
				"netconfig_|-ntp_|-ntp_|-managed", value.NewDict("result", true, "comment", "fine", "__run_num__", 0),
			),
		},
		{Run: proxy.Run{Device: "dead1"}, Outcome: job.Unreachable, Error: "dead1.example.net: 192.0.2.1:443: refused"},
		{Run: proxy.Run{Device: "dead2"}, Outcome: job.Unreachable, Error: "dead2.example.net: 192.0.2.2:443: refused"},
		{Run: proxy.Run{Device: "hung"}, Outcome: job.Unreachable, Error: "192.0.2.3:443: no answer"},
		{Run: proxy.Run{Device: "late"}, Outcome: job.Skipped, Error: "not started"},
	}
	for i := 790; i > 0; i-- {
		diff := fmt.Sprintf("@@ -%d,3 +%[1]d,4 @@\n hostname sw%[1]d\n-ntp server a\n+ntp server b\n+ntp server c\n !\n", i)
		runs = append(runs, job.DeviceResult{Run: proxy.Run{Device: fmt.Sprint("sw", i), Diff: diff}, Outcome: job.Pending})
	}
	const want = `Summary for 800 devices: 1 ok, 794 pending, 1 failed, 3 unreachable, 1 skipped

1 device is unchanged.

790 devices get these 3 lines: sw1-sw790
    -ntp server a
    +ntp server b
    +ntp server c

1 device gets changes for which there is no config diff in advance: files

1 device gets this line: port1
     interface Ethernet1
    +   shutdown

1 device gets this line: port2
     interface Ethernet2
    +   shutdown

1 device gets this line: port3
     ...
        description \x1b[2J
    +   shutdown

1 device failed:
    half: vlans: bad line

3 devices were unreachable:
    dead1, dead2: ID.example.net: ADDRESS: refused
    hung: 192.0.2.3:443: no answer

1 device was skipped:
    late: not started

1 device was changed in part, despite the failure: half
`
	if diff := cmp.Diff(want, summaryOf(t, output.Style{}, runs...)); diff != "" {
		t.Error(diff)
	}
	if text := summaryOf(t, output.Style{Color: true}, runs...); !strings.Contains(text, "\x1b[31m-ntp server a") {
		t.Errorf("the removed line is not red in %q", text)
	}
}

func TestSummaryIsBoundedWhenEveryDeviceDiffers(t *testing.T) {
	var runs []job.DeviceResult
	for i := 1; i <= 500; i++ {
		runs = append(runs,
			job.DeviceResult{Run: proxy.Run{Device: fmt.Sprint("a", i), Diff: strings.Repeat(fmt.Sprintln("+vlan", i), 100)}, Outcome: job.Changed},
			job.DeviceResult{Run: proxy.Run{Device: fmt.Sprint("b", i)}, Outcome: job.Failed, Error: fmt.Sprint("fault ", i)},
		)
	}
	text := summaryOf(t, output.Style{}, runs...)
	for _, want := range []string{"(and 60 more lines)", "499 devices got 499 other diffs: a2-a500", "b21-b500: 480 other causes"} {
		if !strings.Contains(text, want) || strings.Count(text, "\n") > 80 {
			t.Errorf("want %q and at most 80 lines in:\n%s", want, text)
		}
	}
}

func TestFoldIDs(t *testing.T) {
	for ids, want := range map[string]string{
		"sw10 sw9 sw11 sw1 sw2":       "sw1, sw2, sw9-sw11",
		"sw08 sw09 sw10 sw012":        "sw08-sw10, sw012",
		"sw1 sw02 sw3":                "sw1, sw02, sw3",
		"l1.dc1 l2.dc1 l3.dc1 l4.dc2": "l1.dc1-l3.dc1, l4.dc2",
		"leaf-1 leaf-2 leaf-3 é":      "leaf-1 to leaf-3, é",
	} {
		if got := allIDs(strings.Fields(ids)); got != want {
			t.Errorf("%s: got %q, want %q", ids, got, want)
		}
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 14, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2h":                   "03-14 09:00:00 to 03-14 09:00:00",
		"7d":                   "03-07 11:00:00 to 03-07 11:00:00",
		"2026-03-10":           "03-09 23:00:00 to 03-10 22:59:59",
		"2026-03-10 09:30":     "03-10 08:30:00 to 03-10 08:30:59",
		"2026-03-10T09:30:05Z": "03-10 09:30:05 to 03-10 09:30:05",
		"-2h":                  "", "7": "", "": "", "2026-13-01": "",
	} {
		got := ""
		if first, last, err := parseMoment(text, now); err == nil {
			got = first.UTC().Format("01-02 15:04:05") + " to " + last.UTC().Format("01-02 15:04:05")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTheBarIsErasedBeforeAnythingIsPrinted(t *testing.T) {
	var screen strings.Builder
	a := &app{Process: Process{Stdout: &screen, Stderr: &screen}, format: formatText}
	a.progress.start(&screen, 3)
	report := a.newReport()
	report.expect(3)
	report.add(job.DeviceResult{Run: proxy.Run{Device: "a", Notes: []string{"mind"}}, Outcome: job.OK, Return: true})
	a.warn("stopping")
	report.add(job.DeviceResult{Run: proxy.Run{Device: "b"}, Outcome: job.OK, Return: true})
	if err := report.finish(); err != nil {
		t.Fatal(err)
	}
	var seen strings.Builder // what an erasure has left of each line
	for line := range strings.Lines(screen.String()) {
		parts := strings.Split(line, "\x1b[2K\r")
		seen.WriteString(parts[len(parts)-1])
	}
	want := "a: note: mind\na:\n    True\nstopping\nb:\n    True\n\nSummary for 2 devices: 2 ok\n\n2 devices are unchanged.\n"
	if diff := cmp.Diff(want, seen.String()); diff != "" || !strings.Contains(screen.String(), "(2/3)") {
		t.Errorf("%s\nin %q", diff, screen.String())
	}
}
