package vaultpillar

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestPaths(t *testing.T) {
	parsed, err := value.ParseYAML("{roles: [a, b], n: [1, 2], site: eu/ams, up: ../x, map: {7: x}, braces: '{minion}', none: []}")
	testkit.Must(t, err)
	for _, c := range []struct{ text, id, want string }{
		{"s/{minion}", "sw1", "[s/sw1]"},
		{"s/{pillar[roles]}/{pillar[n]}/{pillar[roles]}", "..", "[s/a/1/a s/a/2/a s/b/1/b s/b/2/b]"},
		{"s/{pillar[site]}/{pillar[map][7]}/{pillar[roles][1]}", "sw1", "[s/eu/ams/x/b]"},
		{"s/{pillar[braces]}/{minion}", "sw1", "[s/{minion}/sw1]"}, {"s/{pillar[none]}", "sw1", "[]"},
		{"s/{minion}", "..", "the id cannot"}, {"s/{minion}", "a/b", "the id cannot"},
		{"s/{pillar[up]}", "sw1", "cannot stand"}, {"s/{pillar[map]}", "sw1", "must be a text"}, {"s/{pillar[gone][x]}", "sw1", "no value"},
		{"s/{grains[os]}", "sw1", "only {minion}"}, {"", "sw1", "must name"}, {"s/../x", "sw1", "must name"},
	} {
		p, err := parsePattern(c.text)
		var got any = err
		if err == nil {
			if got, err = p.expand(c.id, parsed.(*value.Dict)); err != nil {
				got = err
			}
		}
		if !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%s with %s: %v", c.text, c.id, got)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("s/{minion}/{pillar[a][0]}", "sw1")
	f.Fuzz(func(t *testing.T, text, id string) {
		p, err := parsePattern(text)
		if err != nil {
			return
		}
		paths, _ := p.expand(id, value.NewDict("a", value.NewList(id)))
		for _, path := range paths {
			if strings.Contains("/"+path+"/", "/../") {
				t.Error(path)
			}
		}
	})
}
