package defaults

import (
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func TestBrokenDefaultsAreAnError(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"salt/ntp/defaults.yaml": "a: 1\na: 2\n", "salt/ntp/defaults.json": "{}"}, Module())
	d.WantError(d.Run("defaults.get", "ntp:a", 0), "salt/ntp/defaults.yaml:2: invalid YAML")
	d.WantError(d.Run("defaults.get", "../pillar"), "leads outside the roots")
}

func TestUpdateRefusesAHugeResult(t *testing.T) {
	wide := &value.Dict{}
	for i := range 2000 {
		wide.Set(i, nil)
	}
	d := moduletest.NewSite(t, nil, Module())
	d.WantError(d.Run("defaults.update", wide, wide), "number of elements in a value")
}
