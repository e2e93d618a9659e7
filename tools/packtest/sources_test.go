//go:build packaging && linux

package packtest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/value"
)

// The variables are those of docs/without-a-master.md, and the lab's port and certificate.
func TestImageRunsAHighstateFromGitAndNetBoxWithNoFile(t *testing.T) {
	needRoot(t)
	c := unpack(t, filepath.Join(build(t, "image"), "goproxy-image.tar"))
	_, port := startLab(t, filepath.Join(c.root, "goproxy"))
	repo := gittest.New(t)
	commit := repo.Commit("main", gittest.Files{
		"top.sls":  "base: {'G@netbox:platform:slug:eos': [vlan]}\n",
		"vlan.sls": "vlan:\n  netconfig.managed:\n    - template_source: vlan {{ pillar.netbox.config_context.vlan }}\n",
	})
	netbox := netboxtest.New(t, netboxtest.Options{})
	netbox.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8", Platform: "eos", Context: value.NewDict("vlan", 321)})
	c.isolate()
	c.seal(nil)
	c.Env = append(c.Env,
		"GOPROXY_OPT_FILESERVER_BACKEND=[gitfs]",
		"GOPROXY_OPT_GITFS_BASE=main",
		"GOPROXY_OPT_GITFS_REMOTES=["+repo.URL()+"]",
		"GOPROXY_OPT_EXT_PILLAR=[netbox: {api_url: "+netbox.URL+"/api, api_token: sdb://osenv/NETBOX_TOKEN}]",
		"GOPROXY_OPT_ROSTER=netbox",
		"GOPROXY_OPT_NETBOX={url: "+netbox.URL+", token: sdb://osenv/NETBOX_TOKEN}",
		"GOPROXY_OPT_PROXY={username: admin, password: sdb://osenv/SWITCH_PASSWORD}",
		"GOPROXY_OPT_OSENV={driver: env}",
		"GOPROXY_OPT_PROXY__OPTIONAL_ARGS={port: "+port+", fingerprint: first-use}",
		"NETBOX_TOKEN="+netboxtest.Token,
		"SWITCH_PASSWORD=admin",
	)
	goproxy := func(args ...string) string { return output(t, c.command(slices.Concat(c.Entrypoint, args)...)) }
	contains(t, goproxy("apply", "--target", "*"), "+vlan 321", "(changed=1)")
	if again := goproxy("apply", "--target", "*"); strings.Contains(again, "(changed=") {
		t.Errorf("the switch should have had its config:\n%s", again)
	}
	contains(t, goproxy("jobs", "--out", "json"), commit)
}
