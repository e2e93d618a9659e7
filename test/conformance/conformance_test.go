package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/test/internal/rig"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/internal/testkit"
)

// TestConformance runs the cases whose results were recorded from Salt.
// testdata/conformance/README.md has their format.
func TestConformance(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/conformance/*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkCase(t, path)
		})
	}
}

func checkCase(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	testkit.Must(t, err)
	root := rig.Site{T: t, Dir: t.TempDir()}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
		root.Write(file.Name, string(file.Data))
	}
	root.Write("etc/proxy", fmt.Sprintf(
		"root_dir: %s/var\nfile_client: local\nfile_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n%s",
		root.Dir, files["config"]))

	got, said := []any{}, ""
	for line := range strings.Lines(files["cmd"]) {
		words, err := shellquote.Split(line)
		testkit.Must(t, err)
		if len(words) > 0 {
			result, output := callCase(root, words)
			got, said = append(got, result), said+output
		}
	}
	var want []any
	testkit.Must(t, decodeExactly([]byte(files["want.json"]), &want))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-Salt +goproxy):\n%s\n%.2000s", diff, said)
	}
	for piece := range strings.Lines(files["mentions"]) {
		if piece = strings.TrimRight(piece, "\n"); !strings.Contains(said, piece) {
			t.Errorf("the output does not mention %q:\n%.2000s", piece, said)
		}
	}
}

// callCase returns one call's result. A failure, other than of states that ran, may have any wording.
func callCase(root rig.Site, words []string) (result any, said string) {
	got := rig.Site{T: root.T, Dir: filepath.Join(root.Dir, "etc")}.Invoke(words...)
	if said = got.Stdout + got.Stderr; strings.Contains(said, "internal error") || strings.Contains(said, "goroutine ") {
		root.T.Errorf("%q crashed:\n%s", words, said)
	}
	var all map[string]any
	if err := decodeExactly([]byte(got.Stdout), &all); got.Code != 0 && (err != nil || !isStateRun(all["sw1"])) {
		return map[string]any{"$error": true}, said
	}
	return scrub(all["sw1"], root.Dir), said
}

// decodeExactly keeps 1 and 1.0 apart.
func decodeExactly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func isStateRun(result any) bool {
	states, _ := result.(map[string]any)
	for key := range states {
		if !strings.Contains(key, "_|-") {
			return false
		}
	}
	return len(states) > 0
}

// scrub takes out what differs from run to run.
func scrub(v any, root string) any {
	switch v := v.(type) {
	case string:
		return strings.ReplaceAll(v, root, "$ROOT")
	case []any:
		for i := range v {
			v[i] = scrub(v[i], root)
		}
	case map[string]any:
		for key := range v {
			v[key] = scrub(v[key], root)
		}
		delete(v, "start_time")
		delete(v, "duration")
		delete(v, "pchanges")
	}
	return v
}
