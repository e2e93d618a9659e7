package pillar

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/render/rendertest"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

// These tests keep their pillar in salt/, since a renderer takes any roots.

func TestEveryBrokenFileIsReportedBesideTheSoundData(t *testing.T) {
	r := rendertest.New(t, salttest.Files{
		"salt/top.sls":      "base:\n  '*': [sound, list, includes, options, defaults]\n  sw1: [absent]\n",
		"salt/sound.sls":    "include: [list]\nproxy: {host: sw1}\n",
		"salt/list.sls":     "- hunter2\n",
		"salt/includes.sls": "a: 1\ninclude: sound\n",
		"salt/options.sls":  "include:\n- sound:\n  key: misindented\n",
		"salt/defaults.sls": "include:\n- sound\n- list: {defaults: [a]}\n",
	})
	pillar, err := Compile(t.Context(), r.Renderer, "")
	if got, want := value.Repr(pillar), "{'proxy': {'host': 'sw1'}}"; got != want || err == nil {
		t.Fatalf("got %s, %v; want %s and an error", got, err, want)
	}
	want := []string{
		"salt/list.sls:1: a pillar file must be a mapping of keys to values, not a list",
		"salt/includes.sls:2: 'include' must be a list of SLS names, not text",
		"salt/options.sls:2: the include 'sound': 'key' and 'defaults' must be in a mapping indented under it, not empty",
		"salt/defaults.sls:3: the include 'list': 'defaults' must be a mapping, not a list",
		`salt/top.sls:3: the pillar SLS "absent": absent.sls or absent/init.sls was not found in environment "base" (looked in salt)`,
	}
	if diff := cmp.Diff(want, strings.Split(err.Error(), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestIgnoreMissingForgivesNoUnreadableFile(t *testing.T) {
	r := rendertest.New(t, salttest.Files{
		"salt/top.sls": "base: {'*': [{ignore_missing: true}, absent, latin1]}", "salt/latin1.sls": "city: Z\xfcrich",
	})
	_, err := Compile(t.Context(), r.Renderer, "")
	if err == nil || !strings.Contains(err.Error(), "salt/latin1.sls:1: ") || strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v, want an error for latin1.sls alone", err)
	}
}

func TestSurprisingIncludesGetAWarning(t *testing.T) {
	r := rendertest.New(t, salttest.Files{
		"salt/top.sls":       "base: {'*': [site]}",
		"salt/site/init.sls": "include:\n- .ntp\n- port: {defaults: {n: 1}}\n- port: {defaults: {n: 2}}\n",
		"salt/site/ntp.sls":  "own: true", "salt/ntp.sls": "stray: true", "salt/port.sls": "n: {{ n }}",
	})
	pillar, err := Compile(t.Context(), r.Renderer, "")
	if got, want := value.Repr(pillar), "{'stray': True, 'own': True, 'n': 1}"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	want := []string{
		`salt/site/init.sls:2: as in Salt, ".ntp" also includes "ntp" from the top of the tree: write "site.ntp" to avoid that`,
		`salt/site/init.sls:4: these defaults are ignored: as in Salt, "port" is rendered once, and it already has been`,
	}
	if diff := cmp.Diff(want, r.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownEnvironmentIsAnError(t *testing.T) {
	_, err := Compile(t.Context(), rendertest.New(t, nil).Renderer, "prdo")
	if want := `there is no pillar environment "prdo" (pillar_roots has: base)`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestCancelledCompileIsNeverAPartialSuccess(t *testing.T) {
	r := rendertest.New(t, salttest.Files{"salt/top.sls": "#!yaml\nbase: {'*': [a]}", "salt/a.sls": "a: 1"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Compile(ctx, r.Renderer, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
