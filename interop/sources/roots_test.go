//go:build interop

package sources

import "testing"

func TestRootsAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.write("pillar/top.sls", "base: {sw1: [data]}")
	s.write("pillar/data.sls", "name: {{ grains.id }}")
	if got := s.same("sw1", "pillar.items"); got != `{"name":"sw1"}` {
		t.Error(got)
	}
}
