package value_test

import (
	"testing"

	"goproxy/value"
)

func TestMarkedDictsKeepTheirOrderInSortedYAML(t *testing.T) {
	pillar := value.NewDict("b", 1, "a", value.NewList(value.NewDict("z", 1, "c", 2)))
	value.MarkOrdered(pillar)
	literal := value.NewDict("z", pillar.Clone(), "c", 1)
	for keep, want := range map[bool]string{
		true:  "{c: 1, z: {b: 1, a: [{z: 1, c: 2}]}}\n",
		false: "{c: 1, z: {a: [{c: 2, z: 1}], b: 1}}\n",
	} {
		got, err := value.FormatYAML(literal, value.YAMLStyle{Flow: value.Flow, SortKeys: true, KeepOrdered: keep})
		if err != nil || got != want {
			t.Errorf("KeepOrdered %v: got %q, %v; want %q", keep, got, err, want)
		}
	}
}
