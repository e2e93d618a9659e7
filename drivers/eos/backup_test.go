package eos

import "testing"

func TestStable(t *testing.T) {
	const whole = "!\nbanner motd\n! Time: mine\nEOF\nend\n"
	for printed, want := range map[string]string{"! Command: show running-config\n! Time: 1\n" + whole: whole, "": "", "!\nend": "", "hostname a\n": ""} {
		if got, err := (syntax{}).Stable(printed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", printed, got, err)
		}
	}
}

func TestALoggedCommandNamesNoAuthor(t *testing.T) {
	const message = "%SYS-5-CONFIG_I: Configured from console by bob on vty3 (192.0.2.1)"
	if !changeMessage().MatchString("Jan 2 10:00:00 sw1 ConfigAgent: "+message) || changeMessage().MatchString("Jan 2 10:00:00 sw1 Aaa: %ACCOUNTING-6-CMD: cmd="+message) {
		t.Error("only a line's own message counts")
	}
}
