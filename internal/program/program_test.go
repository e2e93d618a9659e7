package program_test

import (
	"slices"
	"strings"
	"testing"

	"goproxy/internal/job"
	"goproxy/internal/program"
	"goproxy/internal/testkit"
	"goproxy/proxy"
)

// A job that loads the tree is refused where a daemon has another one. An undo must never be.
func TestWhichFunctionsLoadTheTree(t *testing.T) {
	table, err := proxy.NewTable(program.New("test").Modules...)
	testkit.Must(t, err)
	loads := func(function string) bool {
		return job.Spec{Request: proxy.Request{Function: function}}.LoadsTree(table)
	}
	loaders := []string{"napalm.netmiko_config", "napalm.pyeapi_config", "net.load_config", "net.load_template", "net.patch", "netconfig.unmanaged",
		"pyeapi.config", "rollout.apply", "rollout.plan"}
	for _, entry := range table.Entries() {
		want := strings.HasPrefix(entry.Name, "state.") || slices.Contains(loaders, entry.Name)
		if entry.Kind == proxy.FunctionKind && loads(entry.Name) != want {
			t.Errorf("%s loads the tree: %t, want %t", entry.Name, !want, want)
		}
	}
	if !loads("site.own") {
		t.Error("a function that only the server has may load the tree")
	}
}
