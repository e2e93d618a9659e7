package iosconfig_test

import (
	"context"
	"strings"
	"testing"

	"goproxy/internal/modules/iosconfig"
	"goproxy/internal/modules/moduletest"
	"goproxy/proxy"
	"goproxy/value"
)

func TestConfigsAsText(t *testing.T) {
	site := moduletest.NewSite(t, map[string]string{"salt/b.cfg": "\ufeffa \r\n  c\r\nd\r\n"}, iosconfig.Module())
	const a = "! note\na\n   b\n   !\n   c\n\nd\n"
	site.Want(site.Run("iosconfig.tree", a), "{'a': {'b': {}, 'c': {}}, 'd': {}}")
	site.Want(site.Run("iosconfig.clean", nil, "salt://b.cfg"), `'a\n c\nd\n'`)
	site.Want(site.Run("iosconfig.merge_text", nil, "salt://b.cfg", a), `'a\n c\n b\nd\n'`)
	site.Want(site.Run("iosconfig.merge_diff", a, nil, nil, "salt://b.cfg"), "''")
	site.Want(site.Run("iosconfig.diff_tree", a, nil, nil, "salt://b.cfg"), "{'old': {'a': {}}, 'new': {'a': {'b': {}}}}")
	site.Want(site.Run("iosconfig.diff_text", a, nil, nil, "salt://b.cfg"), `'--- \n+++ \n@@ -1,3 +1,4 @@\n a\n+ b\n  c\n d\n'`)
	// Salt loses c here.
	site.Want(site.Run("iosconfig.clean", "a\n b\n  c\na\n b\n  d\n"), `'a\n b\n  c\n  d\n'`)

	site.WantError(site.Run("iosconfig.merge_text", a), "give a text as merge_config, or a file as merge_path")
	site.WantError(site.Run("iosconfig.tree", a, "salt://none"), "none")
	var deep strings.Builder
	for n := range 300 {
		deep.WriteString(strings.Repeat(" ", n) + "a\n")
	}
	site.WantError(site.Run("iosconfig.clean", deep.String()), "200")
}

func TestAConfigThatCannotBeReadIsNotEmpty(t *testing.T) {
	denied := func(context.Context, *proxy.Call, value.Bound) (any, error) {
		return value.NewDict("out", &value.Dict{}, "result", false, "comment", "denied"), proxy.ErrFailed
	}
	net := proxy.Module{Name: "net", Functions: []proxy.Function{proxy.Reads.Function("config", "Fail.", denied, value.Required("source"))}}
	site := moduletest.NewSite(t, nil, iosconfig.Module(), iosconfig.OnDevice(), net)
	site.WantError(site.Run("napalm.config_merge_text", "running", "a"), "the running config could not be read: denied")
	site.WantError(site.Run("napalm.config_tree", "all"), "source must be running, startup or candidate")
}
