package redact

import (
	"errors"
	"testing"

	"goproxy/value"
)

func TestDerivedSecretsAreBounded(t *testing.T) {
	masker := &Masker{derived: MaxDerived - 2*entrySize}
	masker.Add("Hunter2Hunter2")
	derive := func(result string) (err error) {
		defer value.Recover(&err)
		var call Call
		call.Set(result, "Hunter2Hunter2", value.Args{})
		masker.Derive(&call)
		return nil
	}
	if err := derive("HUNTER2HUNTER2"); err != nil {
		t.Fatalf("below the limit: %v", err)
	}
	if limit, ok := errors.AsType[*value.LimitError](derive("hunter2hunter2")); !ok || limit.Max != MaxDerived {
		t.Errorf("past the limit: got %v", limit)
	}
}
