package locate

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func spellings() map[string][]string {
	return map[string][]string{
		"MAC 00:1C:73:0A:00:99": {
			"00:1c:73:0a:00:99", "00-1C-73-0A-00-99", "001c.730a.0099", "001c-730a-0099", "001c:730a:0099", "001c73-0a0099", "001C730A0099",
			"0x001c730a0099", "00 1c 73 0a 00 99", "0:1c:73:a:0:99", "00.1c.73.0a.00.99", "\ufeff 001c.730a.0099\r\n", "00–1C–73–0A–00–99",
			"“001c.730a.0099”,", "001c\u00a0730a\u00a00099",
		},
		"MAC 00:11:22:33:44:55":        {"001122334455"},
		"address 10.1.1.5":             {"10.1.1.5", "10.1.1.5/32", "::ffff:10.1.1.5", "(10.1.1.5)", "10.1.1.5.", "\u200b10.1.1.5"},
		"address 2001:db8::1":          {"2001:DB8:0::1", "[2001:db8::1]", "2001:db8::1%eth0"},
		"address 1:2:3:4:5:6:7:8":      {"1:2:3:4:5:6:7:8"},
		"prefix 10.1.1.0/24":           {"10.1.1.0/24", "10.1.1.5/24"},
		"prefix 2001:db8::/32":         {"2001:db8::/32"},
		"VLAN 10":                      {"10", "010", "vlan 10", "Vlan10", " VLAN\t10 "},
		"'4095' in a description":      {"4095"},
		"'10' in a description":        {"description 10"},
		"'10.1.1' in a description":    {"10.1.1"},
		"'Büro 2' in a description":    {"Büro  2"},
		"'vlan web' in a description":  {"vlan web"},
		"'001c.730a' in a description": {"001c.730a"},
	}
}

func TestParse(t *testing.T) {
	for want, texts := range spellings() {
		for _, text := range texts {
			if q, err := Parse(text); err != nil || q.InWords() != want {
				t.Errorf("%q is %s, %v; want %s", text, q.InWords(), err, want)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "say what to find", "vlan 0": "from 1 to 4094", "vlan 99999": "from 1 to 4094", strings.Repeat("x", 256): "at most 255",
		"10.1.1.256": "no address", "10.1.1.0/33": "no address", "010.001.001.005": "no address",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// checkRoundTrip holds because the devices get the question as text, and must read it as the command did.
func checkRoundTrip(t *testing.T, text string) {
	q, err := Parse(text)
	if err != nil {
		return
	}
	if again, err := Parse(q.String()); err != nil || again != q {
		t.Errorf("%q is %+v, but its text is %+v, %v", text, q, again, err)
	}
}

func TestAQuestionSurvivesAsText(t *testing.T) {
	pieces := []string{"0", "10", "a", "5e00", "ffff", ":", "::", ".", "-", " ", "/", "/24", "%", "10.1.1.5", "vlan", "description ", "\xff", "\ufeff", "\n", "'"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkRoundTrip(t, text.String())
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range spellings() {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(checkRoundTrip)
}
