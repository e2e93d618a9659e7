package templates_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"goproxy/templates"
	"goproxy/value"
)

// fleet renders one file for one device after another.
type fleet struct {
	*templates.Renderer
	files files
}

func (f fleet) request(device string) templates.Request {
	return templates.Request{
		Source: templates.Source{Name: "main", Text: f.files["main"]}, Device: device, Loader: f.files,
		Vars:      value.NewDict("id", device),
		Functions: functions{"test.id": func(context.Context, value.Args) (any, error) { return device, nil }},
	}
}

func (f fleet) render(t *testing.T, request templates.Request) templates.Output {
	t.Helper()
	out, err := f.Render(t.Context(), request)
	if err != nil {
		t.Error(err)
	}
	return out
}

// shares reports whether, after some devices have had their turn, two more get the very same text.
func (f fleet) shares(t *testing.T, devices ...string) bool {
	t.Helper()
	texts := make([]string, len(devices))
	for i, device := range devices {
		texts[i] = f.render(t, f.request(device)).Text
	}
	return unsafe.StringData(texts[len(texts)-1]) == unsafe.StringData(texts[len(texts)-2])
}

func TestOnlyWhatIsTheSameForEveryDeviceIsShared(t *testing.T) {
	for text, want := range map[string]bool{
		`{% for i in range(3) %}{{ i }}{% endfor %}`: true,
		`{% import_json "data" as d %}{{ d.a }}`:     true,
		`{% if false %}{{ id }}{% endif %}{{ 1 }}`:   true,
		`{{ id | length }}`:                          false,
		`{% include "own" %}`:                        false,
		`{% include "none" ignore missing %}{{ 1 }}`: false,
		`{{ salt.test.id() }}`:                       false,
		`{{ 'test.id' in salt }}`:                    false,
		`{{ show_full_context() }}`:                  false,
		`{{ ('a: 65000:10' | load_yaml).a }}`:        false, // each job gets the warning
		`{{ [1, 2] | random }}`:                      false,
		`{{ [[1, 2]] | map('random') | list }}`:      false,
		`{{ 9 | random_hash }}`:                      false,
		`{{ 9 | rand_str }}`:                         false,
		`{{ 9 | random_str }}`:                       false,
		`{{ 'AC:DE:48' | gen_mac }}`:                 false,
		`{{ [1, 2] | random_sample(1) }}`:            false,
		`{{ [1, 2] | random_shuffle }}`:              false,
		`{{ none | strftime }}`:                      false,
		`{{ none | date_format }}`:                   false,
	} {
		f := fleet{templates.NewRenderer(), files{"main": "text " + text, "data": `{"a": 1}`, "own": "{{ id }}"}}
		if got := f.shares(t, "sw1", "sw2", "sw3"); got != want {
			t.Errorf("%s is shared: %v", text, got)
		}
	}
	f := fleet{templates.NewRenderer(), files{"main": "text {{ 1 }}"}}
	if f.shares(t, "sw1", "sw1", "sw1") || f.shares(t, "", "", "") {
		t.Error("an output is kept that no second device has asked for")
	}
}

func TestASharedOutputFollowsItsInputs(t *testing.T) {
	f := fleet{templates.NewRenderer(), files{"main": `{% include "part" %} {{ site | default('none') }}`, "part": "old"}}
	if !f.shares(t, "sw1", "sw2", "sw3") {
		t.Fatal("the output is not shared")
	}
	request := f.request("sw1")
	request.Vars.Set("site", "lab")
	if got := f.render(t, request).Text; got != "old lab" {
		t.Errorf("with a new variable, got %q", got)
	}
	f.files["part"] = "new"
	if got := f.render(t, f.request("sw1")).Text; got != "new none" {
		t.Errorf("with a changed include, got %q", got)
	}
}

func TestAJobsChangesToSharedDataReachNoOther(t *testing.T) {
	const (
		data   = `{"site": {"servers": [{"name": "a"}]}, "mode": 1.50}`
		change = `{% do d.site.servers[0].update({'name': d.site.servers[0].name ~ id}) %}{% do d.site.servers.append(id) %}{% do d.pop('mode') %}{{ d }}`
	)
	renderer := templates.NewRenderer()
	importer := fleet{renderer, files{"data": data, "main": `{% import_json "data" as d %}` + change + `{% import_yaml "data" as d %}` + change}}
	pillar := fleet{renderer, files{"main": "{# a comment #}\n" + data}}
	changer := fleet{renderer, files{"main": change}}
	job := func(id string) {
		want := fmt.Sprintf("{'site': {'servers': [{'name': 'a%s'}, '%[1]s']}}", id)
		if got := importer.render(t, importer.request(id)).Text; got != strings.Repeat(want, 2) {
			t.Errorf("%s imported %s", id, got)
		}
		out := pillar.render(t, pillar.request(id))
		doc, err := out.YAML()
		if err != nil || len(doc.Warnings) != 1 || out.Origin(doc.Line("mode")).Line != 2 {
			t.Errorf("%s read %+v, %v", id, doc, err)
		}
		request := changer.request(id)
		request.Vars.Set("d", doc.Value)
		if got := changer.render(t, request).Text; got != want {
			t.Errorf("%s read %s", id, got)
		}
	}
	var jobs sync.WaitGroup
	for worker := range 4 {
		jobs.Go(func() {
			for i := range 5 {
				job(fmt.Sprint("sw", worker, i))
			}
		})
	}
	jobs.Wait()
}
