package fetch

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/source/external"
	"goproxy/value"
)

func newSource() Source { return NewSource(external.NewHost(nil, nil, nil), "test") }

func TestTheFeedTellsAnOutageFromOneDevicesFault(t *testing.T) {
	source, notFound, down := newSource(), OfOne(errors.New("404")), errors.New("500")
	for _, c := range []struct {
		job  []error
		want error
	}{{[]error{nil, notFound}, nil}, {[]error{notFound, notFound}, notFound}, {[]error{notFound, nil}, nil}, {[]error{nil, down, notFound}, down}} {
		cache := &Cache[int]{Source: source}
		for i, outcome := range c.job {
			_, _ = cache.Get(t.Context(), fmt.Sprint(i), func() (int, error) { return 0, outcome })
		}
		if got := source.feed.Status().Err; !errors.Is(got, c.want) {
			t.Errorf("after %v the feed has %v", c.job, got)
		}
	}
}

func TestAFleetSharesFetchesAndDoesNotWaitForEachTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches, running atomic.Int32
		cache, devices := &Cache[int]{Source: newSource()}, make([]int, 800)
		for i := range devices {
			devices[i] = i
		}
		ask := func(key string, outcome error) error {
			_, err := cache.Get(t.Context(), key, func() (int, error) {
				defer running.Add(-1)
				if fetches.Add(1); running.Add(1) > AtOnce {
					t.Error("too many at once")
				}
				time.Sleep(time.Minute)
				return 0, outcome
			})
			return err
		}
		if err := errors.Join(parallel.Map(devices, 100, func(i int) error { return ask(fmt.Sprint("site", i%20), nil) })...); err != nil || fetches.Swap(0) != 20 {
			t.Errorf("20 keys did not take 20 fetches: %v", err)
		}
		silence := errors.New("time-out")
		for _, err := range parallel.Map(devices, 100, func(i int) error { return ask(fmt.Sprint(i), NoAnswer(silence)) }) {
			if !errors.Is(err, silence) {
				t.Fatal(err)
			}
		}
		if n := fetches.Load(); n > maxSilences+AtOnce {
			t.Errorf("a silent source was asked %d times", n)
		}
		time.Sleep(2 * silencePause)
		if err := ask("later", nil); err != nil {
			t.Error(err)
		}
	})
}

func TestOnlyAWholeMappingIsData(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{JSON, "", "is empty"}, {JSON, "null", "is empty"}, {YAML, "# nothing\n", "is empty"},
		{JSON, "[1]", "not of type list"}, {YAML, "<html>hunter2</html>", "not of type str"},
		{JSON, "{\n\"a\": \"hunter2", "line 2 of the reply is not valid JSON"}, {YAML, "a: 1\nb: \xfc", "line 2 of"},
		{JSON, "{}", "{}"}, {JSON, "\ufeff{\"a\": 1}\r\n", "{'a': 1}"}, {YAML, "\ufeffa: |\r\n  x\r\n", `{'a': 'x\n'}`},
	} {
		r := Reader{Format: c.format, What: "the reply"}
		doc, err := r.Read([]byte(c.text))
		got := fmt.Sprint(err)
		if err == nil {
			r.Take(doc, external.Query{}).Set("changed", true)
			got = value.Repr(r.Take(doc, external.Query{}))
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: %s", c.text, got)
		}
	}
}
