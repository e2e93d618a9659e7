package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

func TestHasMaster(t *testing.T) {
	for text, want := range map[string]bool{
		"test: false":                        false,
		"master:":                            false,
		"master: []":                         false,
		"master: salt":                       true,
		"master: [a, b]":                     true,
		"master: salt\nfile_client: remote":  true,
		"master: salt\nfile_client: local":   false,
		"master: salt\nmaster_type: disable": false,
	} {
		check(t, text, mustLoad(t, salttest.Files{"proxy": text}).HasMaster(), want)
	}
	check(t, "a syndic's master file", mustLoad(t, salttest.Files{"master": "master: salt"}).HasMaster(), false)
}

func minionOf(t *testing.T, text string) Minion {
	t.Helper()
	m, err := mustLoad(t, salttest.Files{"proxy": text}).Minion()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMastersAddresses(t *testing.T) {
	for text, want := range map[string][][]string{
		"master: salt":                          {{"salt:4506"}},
		"master: ' salt '\nmaster_port: 1":      {{"salt:1"}},
		"master: [a, 'b:2', a]":                 {{"a:4506"}, {"b:2"}},
		"master: ['::1', '[::2]', '[::3]:4']":   {{"[::1]:4506"}, {"[::2]:4506"}, {"[::3]:4"}},
		"master: [a, b]\nmaster_type: failover": {{"a:4506", "b:4506"}},
	} {
		check(t, text, minionOf(t, text).Masters, want)
	}
}

func TestMinionSettings(t *testing.T) {
	m := minionOf(t, "master: salt")
	check(t, "defaults", []any{m.Transport, m.TakesUnsigned, m.KeysByID, m.Timeout}, []any{wire.ZeroMQ, false, false, time.Minute})
	m = minionOf(t, `master: salt
verify_master_pubkey_sign: true
master_finger: ' ab:cd '
signing_algorithm: PKCS1v15-SHA224
append_minionid_config_dirs: [pki_dir]
site: {name: ams1, secret: hunter2}
pass_to_ext_pillars: ['site:name', 'site:absent']
`)
	check(t, "trust", m.Trust, wire.Trust{Finger: "ab:cd", SigningKey: "master_sign.pub"})
	check(t, "algorithms", m.Algorithms, wire.Algorithms{Encryption: "SHA1", Signing: "SHA224"})
	check(t, "keys by id", m.KeysByID, true)
	check(t, "for ext_pillar", value.Repr(m.ForExtPillars), "{'site': {'name': 'ams1'}}")
}

func TestWhatAMinionCannotHonourIsRefused(t *testing.T) {
	for want, files := range map[string]salttest.Files{
		`proxy:2: transport must be zeromq or tcp, not "ws"`:    {"proxy": "master: salt\ntransport: ws"},
		"proxy.d/a.conf:1: master_type must be str or failover": {"proxy": "master: salt", "proxy.d/a.conf": "master_type: func"},
		"proxy:2: goproxy cannot reach a master over TLS":       {"proxy": "master: salt\nssl: {certfile: a}"},
	} {
		if _, err := mustLoad(t, files).Minion(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The folders are those that salt.config.proxy_config gives in Salt 3006.
func TestKeysAreFoundWhereSaltKeepsThem(t *testing.T) {
	for text, want := range map[string]string{
		"root_dir: TOP/root":                          "TOP/root/etc/salt/pki/proxy",
		"pki_dir: TOP/keys":                           "TOP/keys",
		"pki_dir: .TOP/keys":                          "TOP/keys",
		"root_dir: TOP/root\npki_dir: /keys":          "TOP/root/keys",
		"root_dir: TOP/root/\npki_dir: keys":          "TOP/root/keys",
		"root_dir: TOP/root\npki_dir: TOP/root/keys":  "TOP/root/keys",
		"root_dir: TOP/root\npki_dir: TOP/root2/keys": "TOP/rootTOP/root2/keys",
	} {
		top := t.TempDir()
		want = strings.ReplaceAll(want, "TOP", top)
		if err := os.MkdirAll(want, 0o700); err != nil {
			t.Fatal(err)
		}
		check(t, text, minionOf(t, "master: salt\n"+strings.ReplaceAll(text, "TOP", top)).KeyDir, want)
	}
}

func TestTheMastersOptionsWin(t *testing.T) {
	own := mustLoad(t, salttest.Files{"proxy": "master: salt\ntest: true\nstate_top: own.sls"})
	under, err := own.UnderMaster(value.NewDict("state_top", "main.sls", "failhard", true, "test", false))
	if err != nil {
		t.Fatal(err)
	}
	check(t, "settings", []any{under.StateTop, under.FailHard}, []any{"main.sls", true})
	check(t, "opts", []any{under.Opts.Get("file_client"), under.Opts.Get("test")}, []any{"remote", true})
	check(t, "the original", []any{own.StateTop, own.Opts.Get("state_top")}, []any{"own.sls", "own.sls"})

	if _, err := own.UnderMaster(value.NewDict("failhard", "yes")); err == nil || !strings.Contains(err.Error(), "the master's options") {
		t.Errorf("a bad option: got %v", err)
	}
}
