package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/backup"
	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
)

func day(n int) time.Time { return time.Date(2030, 1, n, 12, 0, 0, 0, time.UTC) }

func masked(text string) backup.Config {
	return backup.NewConfig(text, strings.NewReplacer("hunter2", "***", "hunter3", "***").Replace)
}

// recordsOf stores the versions of sw1, one a day.
func recordsOf(t *testing.T, texts ...string) Records {
	t.Parallel()
	r := Records{Store: statedir.Dir(t.TempDir()).Unsynced(), Order: strings.Compare}
	for i, text := range texts {
		_, _, err := backup.Open(r.Store, "sw1").Add(backup.Version{Time: day(i + 1), Driver: "eos"}, masked(text))
		testkit.Must(t, err)
	}
	return r
}

func ports(t *testing.T) Records {
	return recordsOf(t,
		"key hunter2\n!\ninterface Et1\n   shutdown\n!\ninterface Et2\n!\nend\n",
		"key hunter2\n!\ninterface Et1\n   shutdown\n!\ninterface Et2\n   shutdown\n!\nend\n",
		"key hunter3\n!\ninterface Et1\n!\ninterface Et2\n   shutdown\n!\nend\n",
		"key hunter3\n!\ninterface Et1\n   shutdown\n!\ninterface Et2\n   shutdown\n!\nend\n")
}

func TestCompare(t *testing.T) {
	t.Parallel()
	for name, c := range map[string][3]string{
		"a secret":          {"key hunter2\n", "key hunter3\n", "-key ***\n+key ***\n"},
		"parents once":      {"a\n b\n  c\n d\n", "a\n b\n  e\n d\n f\n", "a\n b\n-  c\n+  e\n+ f\n"},
		"a whole section":   {"a\n b\n!\nc\n", "c\n", "-a\n- b\n"},
		"order":             {"acl\n permit\n deny\n log\n", "acl\n deny\n log\n permit\n", "acl\n- permit\n+ permit\n"},
		"braces":            {"a {\n    b {\n        c;\n    }\n}\n", "a {\n    b {\n        d;\n    }\n}\n", "a {\n    b {\n-        c;\n+        d;\n"},
		"a banner of EOS":   {"banner motd\nhi\n!\nEOF\nx\n", "banner motd\nhi\n\nEOF\ny\n", "banner motd\n-!\n+\n-x\n+y\n"},
		"a banner of IOS":   {"banner motd ^C\nend\n^C\nx\n", "banner motd ^C\n^C\ny\n", "banner motd ^C\n-end\n-x\n+y\n"},
		"a one-line banner": {"banner motd #hi#\nx\n", "banner motd #hi#\n", "-x\n"},
		"another delimiter": {"banner motd @\nhi\n@\n", "banner motd ^\nho\n^\n", "banner motd ^\n-hi\n+ho\n"},
		"closing lines":     {"r\n A\n exit-af\n B\n  x\n exit-af\n", "r\n B\n  x\n exit-af\n C\n exit-af\n", "r\n- A\n+ C\n"},
	} {
		if diff := cmp.Diff(c[2], Compare(masked(c[0]), masked(c[1]))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestVersionsAreNamedByNumberOrTime(t *testing.T) {
	r := ports(t)
	for _, c := range []struct {
		q        Diff
		from, to int
	}{
		{Diff{}, 3, 4},
		{Diff{From: Ref{Number: 1}}, 1, 4},
		{Diff{From: Ref{Time: day(2)}, To: Ref{Time: day(4).Add(-time.Second)}}, 2, 3},
		{Diff{From: Ref{Time: day(9)}, To: Ref{Number: 1}}, 4, 1},
		{Diff{From: Ref{Number: 5}}, 0, 0},
		{Diff{From: Ref{Time: day(1).Add(-time.Second)}}, 0, 0},
		{Diff{To: Ref{Number: 1}}, 0, 0},
	} {
		c.q.Device = "sw1"
		change, err := r.Diff(t.Context(), c.q)
		if change.From.Number != c.from || change.To.Number != c.to || errors.Is(err, backup.ErrNoVersion) != (c.to == 0) {
			t.Errorf("%+v gives %+v, %v", c.q, change, err)
		}
	}
	for _, text := range []string{"0", "-1", "2030-01-01", "0001-01-01T00:00:00Z"} {
		if ref, err := ParseRef(text); err == nil {
			t.Errorf("%s is taken for %v", text, ref)
		}
	}
}

func TestBlameGoesBySectionAndBySecret(t *testing.T) {
	r := ports(t)
	for want, q := range map[string]Blame{
		"3 key ***|1? interface Et1|4    shutdown|1? interface Et2|2    shutdown|": {},
		"1? interface Et2|2    shutdown|":                                          {Section: " interface  Et2"},
		"1? interface Et1|1?    shutdown|":                                         {Pattern: "shut", Version: Ref{Number: 1}},
		"":                                                                         {Pattern: "hunter"},
	} {
		q.Device = "sw1"
		blamed, err := r.Blame(t.Context(), q)
		testkit.Must(t, err)
		got := ""
		for _, line := range blamed.Lines {
			got += fmt.Sprintf("%d%s %s|", line.Version.Number, map[bool]string{true: "?"}[line.OrEarlier], line.Text)
		}
		if got != want {
			t.Errorf("%+v gives %q", q, got)
		}
	}
}

func TestSearch(t *testing.T) {
	r := ports(t)
	for want, q := range map[string]Search{
		"[{sw1 4 4 4 [interface Et1]    shutdown} {sw1 4 4 7 [interface Et2]    shutdown}]":                                         {Pattern: "^ +shut"},
		"[{sw1 1 2 4 [interface Et1]    shutdown} {sw1 2 4 7 [interface Et2]    shutdown} {sw1 4 4 4 [interface Et1]    shutdown}]": {Pattern: "shut", AllVersions: true},
		"[]": {Pattern: "hunter", AllVersions: true},
	} {
		found, err := r.Search(t.Context(), q)
		if got := fmt.Sprint(found.Matches); got != want || err != nil {
			t.Errorf("%+v gives %s, %v", q, got, err)
		}
	}
}

func TestADamagedDeviceHidesNoOther(t *testing.T) {
	r := ports(t)
	testkit.Must(t, os.WriteFile(r.Store.Place("backups", "sw0"), []byte("{"), 0o600))
	found, err := r.Search(t.Context(), Search{Pattern: "key"})
	if err != nil || len(found.Matches) != 1 || len(found.Failures) != 1 || found.Failures[0].Device != "sw0" {
		t.Errorf("%+v, %v", found, err)
	}
	if _, err := r.Versions(t.Context(), "sw0"); !errors.Is(err, ErrUnreadable) {
		t.Error(err)
	}
}

func TestLostVersionsAreNotPassedOver(t *testing.T) {
	t.Parallel()
	h := &backup.History{Versions: []backup.Version{{Number: 1, Time: day(1)}, {Number: 5, Time: day(5)}}}
	for _, ref := range []Ref{{Number: 3}, {Time: day(3)}} {
		if _, err := ref.find(h); err == nil || !strings.Contains(err.Error(), "lost") {
			t.Errorf("%v: %v", ref, err)
		}
	}
}

// However large an edit is, the lines that it has left alone keep their origin.
func TestUntouchedLinesHaveTwins(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var before, after strings.Builder
		kept := 0
		for i := range 1000 {
			text := fmt.Sprintf("line %d\n", i%100)
			before.WriteString(text)
			if random.IntN(3) > 0 {
				after.WriteString(text)
				kept++
			} else {
				fmt.Fprintf(&after, "new %d\n", i)
			}
		}
		paired := slices.DeleteFunc(twins(parse(before.String()), parse(after.String())), func(twin int) bool { return twin < 0 })
		if len(paired) != kept || !slices.IsSorted(paired) {
			t.Fatalf("%d of %d lines are paired", len(paired), kept)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a\n  b\n c\nbanner motd\n x\nEOF\n", " a\nbanner login ^C\n^C\n}\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		diff := "\n" + Compare(masked(a), masked(b))
		old, now := parse(a), parse(b)
		if diff == "\n" && !slices.EqualFunc(old, now, func(x, y line) bool { return x.key == y.key }) {
			t.Errorf("%q and %q have no diff", a, b)
		}
		if diff := Compare(masked(a), masked(a)); diff != "" {
			t.Errorf("%q differs from itself: %s", a, diff)
		}
	})
}
