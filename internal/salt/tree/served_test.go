package tree

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var errAway = errors.New("it is away")

// shelf serves one environment. A file whose text is "away" cannot be fetched.
type shelf struct {
	files     map[string]string
	listFault error
}

func (s shelf) Envs() ([]string, error) { return []string{Base}, s.listFault }

func (s shelf) List(string) (files, dirs []string, err error) {
	return slices.Collect(maps.Keys(s.files)), []string{"ntp"}, s.listFault
}

func (s shelf) Fetch(env, name string) ([]byte, error) {
	switch text, found := s.files[name]; {
	case !found || env != Base:
		return nil, fs.ErrNotExist
	case text == "away":
		return nil, errAway
	default:
		return []byte(text), nil
	}
}

func (s shelf) Mode(env, name string) (Mode, error) {
	_, err := s.Fetch(env, name)
	return 0o100644, err
}

func TestServedFilesAreFetchedOnce(t *testing.T) {
	server := shelf{files: map[string]string{"top.sls": "\ufeffold\r\n", "ntp/init.sls": "ntp"}}
	s := Served(server)
	checkOpen(t, s, "salt://top.sls", "old\n")
	server.files["top.sls"] = "new"
	checkOpen(t, s, "salt://ntp/../top.sls", "old\n")
	checkOpen(t, Served(server), "salt://top.sls", "new")
	checkOpen(t, s, "salt://top.sls?saltenv=dev", `top.sls was not found in environment "dev" on the master`)
	checkOpen(t, s, "salt://../key", `the name "../key" leads outside the roots`)
	got := []any{s.SLSNames(""), s.HasDir("", "ntp"), s.HasEnv(""), s.HasEnv("dev"), s.Err()}
	if diff := cmp.Diff([]any{[]string{"ntp", "top"}, true, true, false, nil}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFailedFetchIsNotAMissingFile(t *testing.T) {
	s := Served(shelf{files: map[string]string{"ntp.sls": "away", "ntp/init.sls": "must not stand in"}})
	if _, err := s.SLS("", "ntp"); !errors.Is(err, errAway) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want %v", err, errAway)
	}
	if _, err := s.SLS("", "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing file", err)
	}
}

func TestAFailedListIsRemembered(t *testing.T) {
	for name, list := range map[string]func(*Snapshot){
		"environments": func(s *Snapshot) { s.Envs() },
		"files":        func(s *Snapshot) { s.HasFile("", "top.sls") },
	} {
		s := Served(shelf{listFault: errAway})
		if list(s); !errors.Is(s.Err(), errAway) {
			t.Errorf("%s: got %v, want %v", name, s.Err(), errAway)
		}
	}
}
