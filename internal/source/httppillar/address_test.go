package httppillar

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"goproxy/internal/source/external"
	"goproxy/value"
)

func TestAnIDAndAGrainStayOneSegment(t *testing.T) {
	q := external.Query{Grains: value.NewDict("site", "a/b &c=%s", "up", "..", "deep", value.NewDict("n", 7), "model", "unknown"), Unsure: func(name string) error {
		return map[string]error{"model": errors.New("not yet")}[name]
	}}
	for _, c := range []struct{ written, id, want string }{
		{"http://h/%s/x?id=%s", "a/b#c&d+", "http://h/a%2Fb%23c%26d%2B/x?id=a%2Fb%23c%26d%2B"},
		{"http://h/<site>/<deep:n>/%s", "<up>", "http://h/a%2Fb%20%26c%3D%25s/7/%3Cup%3E"},
		{"http://h/%s", "..", "the id cannot"}, {"http://h/%s", "../x", "the id cannot"}, {"http://h/<up>/x", "sw1", "the grain 'up' cannot"},
		{"http://h/<none>", "sw1", "missing or empty"}, {"http://h/<model>", "sw1", "not yet"},
		{"http://%s.example.com/", "other/", "not valid"}, {"http://h/all", "..", "http://h/all"},
	} {
		q.ID = c.id
		got, err := address{written: c.written, places: idOrGrain()}.expand(q)
		if err != nil {
			got = fmt.Sprint(err)
		}
		if !strings.Contains(got, c.want) || errors.Is(err, external.ErrTooEarly) != (c.want == "not yet") {
			t.Errorf("%s with %s: %s", c.written, c.id, got)
		}
	}
}

func TestRedirects(t *testing.T) {
	for _, c := range []struct {
		from, to           string
		hasHeader, follows bool
	}{
		{"http://a/", "https://a/x", true, true}, {"https://a/", "https://b/", false, true},
		{"https://a/", "http://a/", false, false}, {"https://a/", "https://sub.a/", true, false},
		{"https://a/", "https://a:8443/", true, false}, {"https://u:p@a/", "https://b/", false, false},
	} {
		err := checkRedirect(httptest.NewRequest(http.MethodGet, c.to, nil), []*http.Request{httptest.NewRequest(http.MethodGet, c.from, nil)}, c.hasHeader)
		if (err == nil) != c.follows {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
