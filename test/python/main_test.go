// Package python tests the users' own Python through the real binary. It skips where there is no Python.
package python

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }

// newFleet returns switches whose configuration names an interpreter, with more settings.
func newFleet(t *testing.T, count int, settings string) *rig.Fleet {
	t.Helper()
	s := rig.NewFleet(t, count)
	s.Write("goproxy.yml", fmt.Sprintf("%spython: %q\n%s", rig.Settings, testkit.Python(t), settings))
	return s
}

// addTree writes the files of an archive in testdata.
func addTree(s *rig.Fleet, name string) {
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	testkit.Must(s.T, err)
	for _, file := range archive.Files {
		s.Write(file.Name, string(file.Data))
	}
}

// step is a command, and how it must end.
type step struct {
	code    int
	pattern string
	words   []string
}

func call(code int, pattern string, words ...string) step {
	return step{code, pattern, append([]string{"call", "-d", "sw1", "--out", "json"}, words...)}
}

func command(code int, pattern string, words ...string) step { return step{code, pattern, words} }

func expect(s *rig.Fleet, steps ...step) {
	s.T.Helper()
	for _, st := range steps {
		if got := s.Do(st.words...); !got.Has(st.code, "(?s)"+st.pattern) {
			s.T.Errorf("%v\n got %+v\nwant exit %d with %s", st.words, got, st.code, st.pattern)
		}
	}
}
