package netconfig_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/netconfig"
)

func draftOf(t *testing.T, h *netconfig.Handle, changes ...netconfig.Change) *netconfig.Draft {
	t.Helper()
	draft, err := h.NewDraft(t.Context())
	must(t, err)
	for _, change := range changes {
		_, _, err := draft.Add(t.Context(), change)
		must(t, err)
	}
	return draft
}

func TestOneCommitEndsAsItsChangesWouldOneByOne(t *testing.T) {
	t.Parallel()
	texts := []string{
		"vlan 1%d", "no vlan 1%d", "vlan 10\n name n%d", "hostname h%d", "ntp server 192.0.2.1%d", "no ntp server 192.0.2.1%d",
		"interface Ethernet1\n description d%d", "interface Loopback%d\n shutdown", "no interface Loopback%d",
		"snmp-server community c%d ro", "snmp-server community c%d rw", "ip access-list a\n permit ip host 192.0.2.1%d any",
	}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		stepwise, whole := share(t, false), share(t, false)
		steps, _ := stepwise.owner(1)
		h, _ := whole.owner(1)
		draft, old := draftOf(t, h), whole.Running()
		for range 10 {
			change := netconfig.Change{Text: fmt.Sprintf(texts[random.IntN(len(texts))], random.IntN(2))}
			if random.IntN(10) == 0 {
				change = netconfig.Change{Text: old, Replace: true}
			}
			made, err := steps.Apply(t.Context(), change)
			must(t, err)
			if _, differs, err := draft.Add(t.Context(), change); err != nil || differs != made.Committed {
				t.Errorf("seed %d: %q differs: %t, %v", seed, change.Text, differs, err)
			}
		}
		if whole.Commits() != 0 {
			t.Errorf("seed %d: drafting has changed the device", seed)
		}
		_, err := h.ApplyDraft(t.Context(), draft, netconfig.Label{})
		if diff := cmp.Diff(stepwise.Running(), whole.Running()); diff != "" || err != nil || whole.Commits() > 1 {
			t.Errorf("seed %d: %v, after %d commits:\n%s", seed, err, whole.Commits(), diff)
		}
	}
}

func TestADraftTellsAFreshSaltFromAChange(t *testing.T) {
	h, _ := share(t, false).owner(1)
	draft := draftOf(t, h, netconfig.Change{Text: "username ann secret 0 hunter2\nvlan 5\nsnmp-server community c ro"})
	for text, want := range map[string]bool{"vlan 5": false, "snmp-server community c rw": true} {
		if _, differs, err := draft.Preview(t.Context(), netconfig.Change{Text: text}); differs != want || err != nil {
			t.Errorf("%q differs: %t, %v", text, differs, err)
		}
	}
}

func TestAllowLockoutCoversOnlyItsOwnChange(t *testing.T) {
	h, _ := share(t, false).owner(1)
	for _, allowed := range []bool{false, true} {
		draft := draftOf(t, h, netconfig.Change{Text: "vlan 5", AllowLockout: true}, netconfig.Change{Text: "no username admin", AllowLockout: allowed})
		if review, err := draft.Review(t.Context()); err != nil || (review.Lockout == nil) != allowed {
			t.Errorf("allowed %t: %v, %v", allowed, review.Lockout, err)
		}
	}
}

func TestADraftIsForOneConfig(t *testing.T) {
	for _, gnmi := range []bool{false, true} {
		s := share(t, gnmi)
		h, _ := s.owner(1)
		draft := draftOf(t, h, netconfig.Change{Text: "vlan 5"})
		_, err := s.Exec("configure", "vlan 9")
		must(t, err)
		if _, err := h.ApplyDraft(t.Context(), draft, netconfig.Label{}); !errors.Is(err, netconfig.ErrMoved) || strings.Contains(s.Running(), "vlan 5") {
			t.Errorf("gNMI %t: %v", gnmi, err)
		}
		_, err = h.ApplyDraft(t.Context(), draftOf(t, h, netconfig.Change{Text: "vlan 5"}), netconfig.Label{Plan: "p"})
		if next := draftOf(t, h); err != nil || !next.Follows("p") || next.Follows("q") {
			t.Errorf("gNMI %t: the plan is not on record: %v", gnmi, err)
		}
	}
}

func TestRollbackJobTellsTheTruthOverGNMI(t *testing.T) {
	h, _ := share(t, true).owner(1)
	const job, laterJob = "20000101000000000000", "30000101000000000000"
	_, err := h.ApplyDraft(t.Context(), draftOf(t, h, netconfig.Change{Text: "vlan 5"}), netconfig.Label{Job: job})
	must(t, err)
	if _, err := h.RollbackJob(t.Context(), job, false); err == nil || !strings.Contains(err.Error(), "has no checkpoints") {
		t.Error(err)
	}
	if _, err := h.RollbackJob(t.Context(), laterJob, false); !errors.Is(err, netconfig.ErrNotChanged) {
		t.Error(err)
	}
}

func TestADraftLeavesOutWhatOneSetCannotHold(t *testing.T) {
	s := share(t, true)
	h, _ := s.owner(1)
	draft := draftOf(t, h, netconfig.Change{Text: "vlan 5\nrouter bgp 65000"}, netconfig.Change{Text: "vlan 5"})
	if _, _, err := draft.Add(t.Context(), netconfig.Change{Text: "vlan 6"}); !errors.Is(err, netconfig.ErrNotDraftable) {
		t.Error(err)
	}
	if result, err := h.ApplyDraft(t.Context(), draft, netconfig.Label{}); err != nil || !strings.Contains(result.Diff, "+vlan 5") || strings.Contains(s.Running(), "vlan 6") {
		t.Errorf("%+v, %v", result, err)
	}
}
