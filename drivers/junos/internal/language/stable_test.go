package language

import "testing"

func TestStable(t *testing.T) {
	const whole = "system {\n    secret /* SECRET-DATA */; ## SECRET-DATA\n}\n"
	for printed, want := range map[string]string{"\n## Last commit: 1 by a\n" + whole: whole, "## Last commit: 1\n": "", whole + "snmp {\n a;": "", whole + "snm": ""} {
		if got, err := (Syntax{}).Stable(printed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", printed, got, err)
		}
	}
	if (Syntax{}).Withheld(whole) == "" || (Syntax{}).Withheld(`description "/* SECRET-DATA */";`) != "" {
		t.Error("only a mark outside quotes hides something")
	}
}
