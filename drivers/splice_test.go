package drivers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/testkit"
	"goproxy/netconfig"
	"goproxy/netconfig/conftree"
)

// outline names each line by its sections, but for one and those under it.
func outline(top, without *conftree.Section) (names []string) {
	for _, line := range top.Walk() {
		if path := line.Path(); !slices.Contains(path, without) {
			name := ""
			for _, section := range path {
				name += " > " + section.Line
			}
			names = append(names, name+line.Body())
		}
	}
	slices.Sort(names)
	return names
}

func TestACutFromARecordedConfigLeavesTheRest(t *testing.T) {
	for name, syntax := range map[string]drivers.Syntax{
		"getters/eos/get_config/normal/show_running_config.text":     eos.Driver().Syntax,
		"diffs/eos/new_good.conf":                                    eos.Driver().Syntax,
		"getters/ios/get_config/normal/show_running_config.txt":      cisco.IOS(),
		"diffs/ios/new_good.conf":                                    cisco.IOS(),
		"getters/nxos_ssh/get_config/normal/show_running_config.txt": cisco.NXOS(),
	} {
		splicer := syntax.(drivers.Splicer)
		tree := splicer.Tree(testkit.Recording(t, name))
		whole, lines := tree.Splice().String(), tree.Top.Walk()
		printed := map[string]bool{}
		for line := range strings.Lines(whole) {
			printed[strings.TrimSpace(line)] = true
		}
		for _, line := range lines[:min(len(lines), 100)] { // the rest are ports that are all alike
			splice := tree.Splice()
			splice.Swap(line)
			edited := splice.String()
			if _, err := syntax.Split(netconfig.Clean(edited)); err != nil {
				t.Errorf("%s without %q: %v", name, line.Line, err)
			}
			if diff := cmp.Diff(outline(tree.Top, line), outline(splicer.Tree(edited).Top, nil)); diff != "" {
				t.Errorf("%s without %q (-want +got):\n%s", name, line.Line, diff)
			}
			for text := range strings.Lines(edited) {
				if !printed[strings.TrimSpace(text)] && !strings.HasPrefix(text, "vlan ") {
					t.Errorf("%s without %q has the new line %q", name, line.Line, text)
				}
			}
		}
	}
}
