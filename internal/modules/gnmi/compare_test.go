package gnmi

import (
	"context"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/internal/modules/moduletest"
	"goproxy/proxy"
	"goproxy/value"
)

func TestValuesAreComparedByMeaning(t *testing.T) {
	const update, replace = drivers.UpdatePath, drivers.ReplacePath
	for _, test := range []struct {
		operation   drivers.Operation
		want, found string
		differs     bool
	}{
		{update, `{"mtu": 9000}`, `{"openconfig-interfaces:mtu": 9000, "name": "x"}`, false},
		{replace, `{"mtu": 9000}`, `{"openconfig-interfaces:mtu": 9000, "name": "x"}`, true},
		{replace, `{"oc-if:mtu": 9000}`, `{"openconfig-interfaces:mtu": "9000", "empty": {}}`, false},
		{update, `18446744073709551615`, `"18446744073709551615"`, false},
		{update, `18446744073709551614`, `"18446744073709551615"`, true},
		{update, `1.5`, `"1.50"`, false},
		{update, `"1.5"`, `"1.50"`, true},
		{update, `7`, `"007"`, true},
		{update, `true`, `1`, true},
		{update, `false`, `null`, true},
		{update, `"ethernetCsmacd"`, `"iana-if-type:ethernetCsmacd"`, false},
		{update, `"spine1"`, `"to:spine1"`, true},
		{update, `[{"id": 2, "config": {"a": 1}}, {"id": 1}]`, `[{"id": "1"}, {"id": 3}, {"id": 2, "config": {"a": 1}}]`, false},
		{update, `[{"id": 1, "config": {"a": 1}}]`, `[{"id": 1}, {"id": 2, "config": {"a": 1}}]`, true},
		{replace, `[{"id": 1}]`, `[{"id": 1}, {"id": 2}]`, true},
		{replace, `[{"id": 2}, {"id": 1}]`, `[{"id": 1}, {"id": 2}]`, false},
		{update, `["a", "b"]`, `["b", "a"]`, true},
		{drivers.DeletePath, `null`, `{"servers": {"server": []}}`, false},
		{drivers.DeletePath, `null`, `{"enabled": false}`, true},
	} {
		want, wantErr := value.ParseJSON(test.want)
		found, foundErr := value.ParseJSON(test.found)
		if wantErr != nil || foundErr != nil {
			t.Fatal(wantErr, foundErr)
		}
		if got := differs(drivers.SetOp{Operation: test.operation, Value: want}, unqualified(found)); got != test.differs {
			t.Errorf("%s %s on %s: differs is %v", test.operation, test.want, test.found, got)
		}
	}
}

func TestSecretLeavesAreMasked(t *testing.T) {
	device := moduletest.NewSite(t, nil, proxy.Module{Name: "leaf", Functions: []proxy.Function{{
		Name: "show", Doc: "Return some data.", Effect: proxy.Reads, Traits: proxy.Masked,
		Run: func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
			user := value.NewDict("username", "alice", "openconfig-system:password-hashed", "$6$salt$hash", "key-value", 271828)
			return value.NewList(conceal(call, "/users", value.NewList(user)), conceal(call, "/tacacs/config/secret-key", "hunter2"),
				conceal(call, "/user/config/password/", "tangerine")), nil
		},
	}}})
	if got := value.Repr(device.Run("leaf.show").Value); strings.Count(got, "<masked:") != 4 || !strings.Contains(got, "'alice'") {
		t.Error(got)
	}
}
