package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/value"
)

// describing is a state that prints an expression on a line whose syntax tells of no secret.
func describing(expression string) string {
	return "port:\n  netconfig.managed:\n    - template_source: |\n        interface Ethernet1\n          description is " + expression + "\n"
}

// wantNotStored checks every file that goproxy has written in the site.
func (s *heldSite) wantNotStored(pattern string) {
	s.t.Helper()
	must(s.t, filepath.WalkDir(filepath.Join(s.dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if found := regexp.MustCompile(pattern).Find(text); found != nil {
			s.t.Errorf("%s has %s", path, found)
		}
		return err
	}))
}

func TestAMasterIsSentNoSecretOfItsPillarAndNoInlinePillar(t *testing.T) {
	const secrets = "Hush|SHVzaE|kept-nowhere"
	s := acceptingSite(t, 1)
	s.setPillar(0, "influx", value.NewDict("password", "HushHeld1"))
	s.salt.SetFile("base", "port.sls", describing("{{ pillar.influx.password }} {{ pillar.influx.password | base64_encode }}")+
		"tell:\n  module.run:\n    - event.send: [tag: told, data: {said: {{ pillar.influx.password }}}, with_pillar: [influx]]\n")
	d := s.join()
	s.ask(0, "description is <masked:.* <masked:", "state.apply", "port")
	s.salt.AwaitEvent("told")
	// A state run asks for pillar afresh.
	s.setPillar(0, "influx", value.NewDict("password", "HushFresh2"))
	s.ask(0, "description is <masked:.* <masked:", "state.apply", "port", "pillar={note: kept-nowhere}")
	load := s.ask(0, "", "state.apply", "port", mastertest.Keywords("pillar", value.NewDict("note", "kept-nowhere")))
	if got := value.Str(load.Get("fun_args")); !strings.Contains(got, "{'note': '<masked>'}") {
		t.Errorf("fun_args is %s", got)
	}
	if running := s.switches[0].Running(); !strings.Contains(running, "description is HushFresh2 SHVzaEZyZXNoMg==") {
		t.Errorf("the switch has %s", running)
	}
	d.stop()
	for _, r := range s.salt.Requests("") {
		// The master merges inline pillar itself, and keeps nothing of that request.
		if text := value.Str(r.Load); r.Load.Get("cmd") != "_pillar" && regexp.MustCompile(secrets).MatchString(text) {
			t.Errorf("the master was sent %s", text)
		}
	}
	s.wantNotStored(secrets)
}

func TestTheDaemonStoresAndLogsNoSecret(t *testing.T) {
	const secrets = "Hush|kept-nowhere"
	s := newHeldSite(t, 1)
	s.write("roster", "sw1:\n  pillar: {api_token: HushRoster1}\n")
	s.write("goproxy.yml", heldSettings+"roster: file\nroster_file: roster\nreturn: rawfile_json\nrawfile_json.filename: state/results\n"+
		"schedule: {often: {function: state.apply, args: [port], kwargs: {test: true, pillar: {note: kept-nowhere}}, seconds: 1, run_on_start: true}}\n"+heldAPI)
	s.write("salt/port.sls", "{% do salt.log.error('token ' ~ pillar.api_token) %}\n"+describing("{{ pillar.api_token }}"))
	d := s.run("--log-level", "debug")
	d.await(`run-ended.*schedule:often`)
	reply := askAPI(t, d.await(`url=(\S+)`)+"/v1/jobs?reply=wait",
		`{"devices": ["sw1"], "function": "state.apply", "args": ["port"], "kwargs": {"pillar": {"note": "kept-nowhere"}}}`)
	if !strings.Contains(reply, "description is <masked:") || strings.Contains(reply, "Hush") {
		t.Errorf("the reply is %s", reply)
	}
	d.await("token <masked:")
	d.stop()
	if regexp.MustCompile(secrets).MatchString(d.String()) {
		t.Errorf("the log is %s", d)
	}
	s.wantNotStored(secrets)
}
