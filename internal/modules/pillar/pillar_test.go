package pillar

import (
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
)

func TestPillarFilesThatAskForTheirOwnEnvironmentFail(t *testing.T) {
	const asks = "x: {{ salt.pillar.get('x', pillarenv='base') }}"
	d := moduletest.NewSite(t, salttest.Files{"pillar/top.sls": "base: {'*': [a, b]}", "pillar/a.sls": asks, "pillar/b.sls": asks}, Module())
	d.WantError(d.Run("pillar.items"), "cannot ask for a pillarenv itself")
}

func TestFileExistsSeesOnlyTheSnapshot(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"pillar/sw1.sls": "", "goproxy.yml": ""}, Module())
	t.Chdir(d.Dir)
	salttest.Write(t, salttest.Files{"pillar/later.sls": ""})
	for path, want := range map[string]string{"sw1.sls": "True", "later.sls": "False", "../goproxy.yml": "False"} {
		d.Want(d.Run("pillar.file_exists", path), want)
	}
}
