package proxy

import (
	"testing"

	"goproxy/internal/redact/keyname"
	"goproxy/value"
)

func TestMaskingCopiesOnlyWhatItChanges(t *testing.T) {
	clean := value.NewDict("a", 1)
	original := value.NewList(clean, value.NewDict("a", 1, "b", value.Tuple{"secret", value.Bytes("x")}, "secret", 2, "c", 3))
	before := value.Repr(original)
	masked := maskValue(Result{Value: original}, func(_ keyname.Path, v any) any {
		if v == "secret" {
			return "masked"
		}
		return v
	}).Value.(*value.List)
	if got, want := value.Repr(masked), "[{'a': 1}, {'a': 1, 'b': ['masked', 'x'], 'masked': 2, 'c': 3}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if value.Repr(original) != before || masked.Items[0] != clean {
		t.Errorf("the original is now %s, or its clean row was copied", value.Repr(original))
	}
}

func TestAReturnerMayChangeItsResult(t *testing.T) {
	original := value.NewDict("a", 1)
	if (Result{Value: original}).SaltReturn().Get("return").(*value.Dict).Clear(); original.Len() != 1 {
		t.Error("it changed the job's")
	}
}

func TestACyclicResultIsRefused(t *testing.T) {
	cycle := value.NewList()
	cycle.Append(cycle)
	if _, err := (Result{Value: cycle}).Data(); err == nil {
		t.Error("it was returned")
	}
}
