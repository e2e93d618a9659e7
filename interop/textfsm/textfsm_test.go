//go:build interop

package textfsm

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/textfsm"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/proxy"
	"goproxy/value"
)

func TestRowsArePythons(t *testing.T) {
	python := harness.StartPython(harness.Lifetime(t), t, harness.Salt3006, "rows.py")
	var folder string
	testkit.Must(t, python.Ask(nil, &folder))
	folder, err := filepath.EvalSymlinks(folder)
	testkit.Must(t, err)
	site := moduletest.NewSite(t, map[string]string{"goproxy.yml": fmt.Sprintf("local_dirs: [%q, $DIR/made]\n", folder), "made/empty": ""}, textfsm.Module())
	// compare reports whether Python has found rows.
	compare := func(name string, question harness.Settings, result proxy.Result) bool {
		var theirs, ours []any
		testkit.Must(t, python.Ask(question, &theirs))
		if result.Err == nil {
			text, err := value.FormatJSON(result.Value.(*value.Dict).Get("out"), value.JSONStyle{})
			testkit.Must(t, err)
			testkit.Must(t, json.Unmarshal([]byte(text), &ours))
		}
		if !reflect.DeepEqual(theirs, ours) {
			t.Errorf("%s: %v (-Python +goproxy):\n%s", name, result.Err, cmp.Diff(theirs, ours))
		}
		return len(theirs) > 0
	}

	// Templates with every order of options, and every action.
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for n := range 500 {
		template, text := "", ""
		for _, name := range []string{"A", "B"} {
			var options []string
			for _, i := range random.Perm(4)[:random.IntN(4)] {
				options = append(options, []string{"Filldown", "Fillup", "Required", "List"}[i])
			}
			template += strings.TrimSpace("Value "+strings.Join(options, ",")) + " " + name + " (\\d*)\n"
		}
		for _, state := range []string{"Start", "Other"} {
			template += "\n" + state + "\n"
			for range 5 {
				template += "  ^" + pick("a$A", "b${B}$$", "c(?:x$A)?", "[ab]$B", ".") +
					pick("", "", " -> Record", " -> Record Other", " -> Continue", " -> Continue.Record", " -> Clear", " -> Next.Clearall", " -> Start", pick(" -> End", " -> EOF")) + "\n"
			}
		}
		template += pick("", "", "\nEOF\n")
		for range 12 {
			text += pick("a", "b", "c", "cx") + pick("", "1", "2", "3") + pick("\n", "\r\n", "\r", "\f")
		}
		path := filepath.Join(site.Dir, "made", fmt.Sprint(n))
		testkit.WriteFile(t, path, template)
		compare(fmt.Sprintf("%s on %q", template, text), harness.Settings{"template": template, "text": text}, site.Run("textfsm.extract", path, text))
	}

	samples, withRows := testkit.Recordings(t, "textfsm/*/*/*.raw"), 0
	for _, sample := range samples {
		dir := filepath.Dir(sample)
		platform, name, text := filepath.Base(filepath.Dir(dir)), filepath.Base(dir), testkit.ReadFile(t, sample)
		command := strings.ReplaceAll(name, "_", " ")
		found := compare(sample+" by the index", harness.Settings{"platform": platform, "command": command, "text": text},
			site.Run("textfsm.index", command, platform, nil, nil, text, nil, folder))
		path := filepath.Join(folder, platform+"_"+name+".textfsm")
		if template, err := os.ReadFile(path); err == nil {
			found = compare(sample, harness.Settings{"template": string(template), "text": text}, site.Run("textfsm.extract", path, text)) || found
		}
		if found {
			withRows++
		}
	}
	t.Logf("%d samples, of which %d give rows", len(samples), withRows)
	if withRows < len(samples)*9/10 {
		t.Error("too few samples give rows for the comparison to mean much")
	}
}
