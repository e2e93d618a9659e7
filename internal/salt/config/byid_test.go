package config

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func forDevice(t *testing.T, c *Config, id string) *Config {
	t.Helper()
	keys, err := c.OwnKeys(id)
	if err == nil && keys != nil {
		c, err = c.ForDevice(id, func(key any) (any, error) { return keys.Get(key), nil })
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestADevicesOwnKeysReplaceTheSharedOnes(t *testing.T) {
	t.Setenv("GOPROXY_OPT_FORCED__B", "variable")
	c, err := Load(salttest.Chdir(t, salttest.Files{
		"proxy":              "state_dir: s\ninclude: last.yml\npillarenv_from_saltenv: true\ngrains: {a: all, b: all}",
		"last.yml":           "late: included",
		"grains":             "c: file",
		"proxy.d/all.conf":   "site: {a: 1, b: 2}\nkept: 1",
		"proxy.d/sw1/a.conf": "site: {a: 3}\nlate: own\nsaltenv: prod\nforced: {a: own, b: own}\ngrains: {a: own}",
		"proxy.d/sw1/b.conf": "site: {c: 4}\njinja_trim_blocks: true",
		"proxy.d/sw1/grains": "d: own file",
		"proxy.d/sw2/a.conf": "[",
	}), os.Getenv, nil)
	if err != nil {
		t.Fatal(err)
	}
	own := forDevice(t, c, "sw1")
	opts := value.Map([]string{"site", "kept", "late", "forced", "pillarenv"}, func(key string) string { return value.Str(own.Opts.Get(key)) })
	check(t, "opts", opts, []string{"{'a': 3, 'c': 4}", "1", "included", "{'a': 'own', 'b': 'variable'}", "prod"})
	check(t, "grains", value.Repr(own.GrainsOf("sw1")), "{'c': 'file', 'a': 'own', 'd': 'own file'}")
	check(t, "grains for a master's targets", value.Equal(c.GrainsOf("sw1"), own.GrainsOf("sw1")), true)
	check(t, "environments", c.Environments(), []Environments{{"", "", true}, {"prod", "prod", true}})
	check(t, "position", own.PositionOf("saltenv").String(), "proxy.d/sw1/a.conf:3")
	check(t, "renderer options", own.Jinja != c.Jinja, true)
	check(t, "the others", fmt.Sprint(c.SaltEnv, value.Repr(c.Opts.Get("site"))), "{'a': 1, 'b': 2}")
	check(t, "read at a reload", slices.Contains(c.Files, "proxy.d/sw2/a.conf"), true)
	if _, err := c.OwnKeys("sw2"); err == nil {
		t.Error("a broken file is passed over")
	}
}

func TestOwnKeysAreInTheDigests(t *testing.T) {
	digest := func(text string) string {
		settings, _ := mustLoad(t, salttest.Files{"proxy": "", "proxy.d/sw1/a.conf": text}).Digests()
		return fmt.Sprint(settings)
	}
	all := value.Map([]string{"", "test: true", "saltenv: a", "saltenv: b", "[", "state_dir: x"}, digest)
	check(t, "different digests", len(value.Unique(all)), len(all))
	check(t, "logging", digest("log_level: info"), all[0])
}

func TestAMastersMinionsGetNothingOfSaltSproxy(t *testing.T) {
	const master = "proxy_roster: ansible\nproxy: {driver: eos}\ngrains: {a: 1}\ndefault_grains: {a: 2}"
	for proxy, want := range map[string]string{"": "ansible {'driver': 'eos'} {'a': 2} false", "master: m": " {} {} false"} {
		c := mustLoad(t, salttest.Files{"master": master, "proxy": proxy})
		kind, _ := c.Roster()
		login, _ := c.RosterDefault("proxy")
		grains, _ := c.RosterDefault("grains")
		check(t, proxy, fmt.Sprintf("%s %s %s %t", kind, value.Repr(login.Copy()), value.Repr(grains.Copy()), c.Opts.Has("proxy")), want)
	}
}
