package parse_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/ios"
	"goproxy/drivers/junos"
	"goproxy/drivers/nxos"
)

func syntaxes() map[string]drivers.Syntax {
	return map[string]drivers.Syntax{"eos": eos.Driver().Syntax, "ios": ios.Driver().Syntax, "nxos": nxos.Driver().Syntax, "junos": junos.Driver().Syntax}
}

// marked puts each secret of a line in «».
func marked(syntax drivers.Syntax, line string) (out string) {
	end := 0
	for _, span := range syntax.Secrets(line) {
		out, end = out+line[end:span.Start]+"«"+line[span.Start:span.End]+"»", span.End
	}
	return out + line[end:]
}

func TestSecretsOnEachPlatform(t *testing.T) {
	forms, err := os.ReadFile("testdata/secrets.txt")
	if err != nil {
		t.Fatal(err)
	}
	var platforms []string
	for form := range strings.SplitSeq(string(forms), "\n") {
		if heading, ok := strings.CutPrefix(form, "== "); ok {
			platforms = strings.Fields(heading)
			continue
		}
		line := strings.NewReplacer("«", "", "»", "").Replace(form)
		for _, platform := range platforms {
			// A message quotes a line, with escapes.
			got, quoted := marked(syntaxes()[platform], line), marked(syntaxes()[platform], strings.Trim(strconv.Quote(line+" "), `"`))
			if !hidesAll(got, form) || !hidesAll(quoted, strconv.Quote(form)) || form == line && got != line {
				t.Errorf("%s:\n got %s\n and %s\nwant %s", platform, got, quoted, form)
			}
		}
	}
}

// hidesAll reports whether no secret that is marked in want stands outside of the marks in got.
func hidesAll(got, want string) bool {
	var shown string
	for part := range strings.SplitSeq(got, "»") {
		before, _, _ := strings.Cut(part, "«")
		shown += before + " "
	}
	for _, part := range strings.Split(want, "«")[1:] {
		secret, _, _ := strings.Cut(part, "»")
		for word := range strings.FieldsSeq(secret) {
			if strings.Contains(shown, word) {
				return false
			}
		}
	}
	return true
}

func FuzzSecrets(f *testing.F) {
	f.Add(`a_password 0 "b c" key 7 0207165218 token=a://b:c@d $6$abcdefgh; ## SECRET-DATA İ`)
	f.Fuzz(func(t *testing.T, line string) {
		for platform, syntax := range syntaxes() {
			end := 0
			for _, span := range syntax.Secrets(line) {
				if span.Start < end || span.End <= span.Start || span.End > len(line) {
					t.Errorf("%s: %v is empty or out of place", platform, span)
				}
				end = span.End
			}
		}
	})
}

func BenchmarkSecretsInOneLine(b *testing.B) {
	for platform, syntax := range syntaxes() {
		for _, repeats := range []int{100, 10_000} {
			line := strings.Repeat("authentication md5 1 a=b c://d/e 7 f ", repeats)
			b.Run(platform+"/"+strconv.Itoa(repeats), func(b *testing.B) {
				b.SetBytes(int64(len(line)))
				for b.Loop() {
					syntax.Secrets(line)
				}
			})
		}
	}
}
