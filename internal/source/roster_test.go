package source_test

import (
	"fmt"
	"slices"
	"testing"

	"goproxy/internal/salt/match"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
)

func TestEachSnapshotHasTheInventorysGroups(t *testing.T) {
	first := load(t, "roster: ansible\nnodegroups: {own: sw9}", salttest.Files{"roster": "[leaves]\nsw1\n[own]\nsw1\nsw2", "host_vars/sw1": "a: 1"})
	members := func(s *source.Snapshot, group string) string {
		ids, err := s.Inventory(t.Context(), evaluator{})
		must(t, err)
		return fmt.Sprint(slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			matched, err := match.Subject{ID: id, Nodegroups: s.Config().Nodegroups}.Match(match.Nodegroup, group)
			must(t, err)
			return !matched
		}))
	}
	if same := refresh(t, first); same.Config() != first.Config() {
		t.Error("an unchanged inventory gives a new configuration")
	}
	salttest.Write(t, salttest.Files{"host_vars/sw1": "a: 2"})
	edited := refresh(t, first)
	if edited.TreeDigests()[source.RosterPart] == first.TreeDigests()[source.RosterPart] {
		t.Error("host_vars are not in the digest")
	}
	salttest.Write(t, salttest.Files{"roster": "[leaves]\nsw[1:3]"})
	if got := members(first, "leaves") + members(first, "own") + members(refresh(t, edited), "leaves"); got != "[sw1][][sw1 sw2 sw3]" {
		t.Error(got)
	}
}

func TestADeviceWithoutFilesSharesTheSnapshot(t *testing.T) {
	s := load(t, "", nil)
	if own, err := s.ForDevice(t.Context(), "sw1", nil); own != s || err != nil {
		t.Error(err)
	}
}
