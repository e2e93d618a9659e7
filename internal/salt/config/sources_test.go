package config

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
)

func TestTheEntriesOfExtPillar(t *testing.T) {
	type files = salttest.Files
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"from several files": {files{
			"master.d/a.conf": "ext_pillar:\n- netbox: {api_token: sdb://none/x}\n- cmd_yaml: a", "master.d/b.conf": "\next_pillar: [git: [main x], cmd_yaml: b]",
			"proxy": "ext_pillar: []",
		}, "ext_pillar:netbox@master.d/a.conf:2 ext_pillar:cmd_yaml@master.d/a.conf:3 ext_pillar:git@master.d/b.conf:2 ext_pillar:cmd_yaml:2@master.d/b.conf:2"},
		"a masterless proxy's": {files{"master": "ext_pillar: [netbox: {}]", "proxy": "file_client: local\next_pillar: [stack: a]"}, "ext_pillar:stack@proxy:2"},
		"a URL":                {files{"goproxy.yml": "ext_pillar: ['https://ci:hunter2@x']"}, "ext_pillar:https@goproxy.yml:1"},
		"emptied":              {files: files{"master": "ext_pillar: [netbox: {}]", "master.d/a.conf": "ext_pillar:"}},
		"excluded":             {files: files{"master": "ext_pillar: [netbox: {}]\nexclude_ext_pillar: [netbox]"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, entry := range mustLoad(t, c.files).ExtPillars() {
				got = append(got, fmt.Sprint(entry.Name, "@", entry.Position))
			}
			check(t, "entries", strings.Join(got, " "), c.want)
		})
	}
}

func TestAMastersSourcesStayOutOfOpts(t *testing.T) {
	c := mustLoad(t, salttest.Files{"master": "gitfs_password: hunter2\ndo_without:\n- ext_pillar: netbox", "proxy": "netbox: {url: x}"})
	check(t, "in opts", []bool{c.Opts.Has("gitfs_password"), c.Opts.Has("netbox")}, []bool{false, true})
	check(t, "the setting", c.SourceSetting("gitfs_password"), any("hunter2"))
	check(t, "agreed with a space", c.DoesWithout("ext_pillar:netbox"), true)
}
