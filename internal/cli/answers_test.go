package cli

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/job"
	"goproxy/proxy"
)

func TestASummaryOfAnswersIsBounded(t *testing.T) {
	var screen strings.Builder
	report := (&app{Process: Process{Stdout: &screen}, format: formatText, color: colorNever, summaryOnly: true}).newReport()
	report.asks = true
	report.expect(800)
	for n := 1; n <= 800; n++ {
		answer := "4.30.1F"
		if n <= 30 {
			answer = fmt.Sprint("\x1b", max(n, 2))
		}
		report.add(job.DeviceResult{Run: proxy.Run{Device: fmt.Sprint("sw", n)}, Outcome: job.OK, Return: answer})
	}
	if err := report.finish(); err != nil {
		t.Fatal(err)
	}
	const (
		start = "Summary for 800 devices: 800 ok\n\n770 devices: 4.30.1F\n2 devices: \\x1b2 (sw1, sw2)\n1 device: \\x1b3 (sw3)\n"
		end   = "(sw20)\n10 devices give 10 other answers: sw21-sw30\n"
	)
	if got := screen.String(); !strings.HasPrefix(got, start) || !strings.HasSuffix(got, end) {
		t.Errorf("got\n%s", got)
	}
}
