package daemon

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

// describing is a state that prints an expression on a line whose syntax tells of no secret.
func describing(expression string) string {
	return "port:\n  netconfig.managed:\n    - template_source: |\n        interface Ethernet1\n          description is " + expression + "\n"
}

// wantNotStored checks every file that goproxy has written in the site.
func wantNotStored(s *rig.Fleet, pattern string) {
	s.T.Helper()
	testkit.Must(s.T, filepath.WalkDir(filepath.Join(s.Dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if found := regexp.MustCompile(pattern).Find(text); found != nil {
			s.T.Errorf("%s has %s", path, found)
		}
		return err
	}))
}

func TestAMasterIsSentNoSecretOfItsPillarAndNoInlinePillar(t *testing.T) {
	const secrets = "Hush|SHVzaE|kept-nowhere"
	s := rig.AcceptingSite(t, 1)
	s.SetPillar(0, "influx", value.NewDict("password", "HushHeld1"))
	s.Salt.SetFile("base", "port.sls", describing("{{ pillar.influx.password }} {{ pillar.influx.password | base64_encode }}")+
		"tell:\n  module.run:\n    - event.send: [tag: told, data: {said: {{ pillar.influx.password }}}, with_pillar: [influx]]\n")
	d := s.Join()
	s.Ask(0, "description is <masked:.* <masked:", "state.apply", "port")
	s.Salt.AwaitEvent("told")
	// A state run asks for pillar afresh.
	s.SetPillar(0, "influx", value.NewDict("password", "HushFresh2"))
	s.Ask(0, "description is <masked:.* <masked:", "state.apply", "port", "pillar={note: kept-nowhere}")
	load := s.Ask(0, "", "state.apply", "port", mastertest.Keywords("pillar", value.NewDict("note", "kept-nowhere")))
	if got := value.Str(load.Get("fun_args")); !strings.Contains(got, "{'note': '<masked>'}") {
		t.Errorf("fun_args is %s", got)
	}
	if running := s.Switches[0].Running(); !strings.Contains(running, "description is HushFresh2 SHVzaEZyZXNoMg==") {
		t.Errorf("the switch has %s", running)
	}
	d.Stop()
	for _, r := range s.Salt.Requests("") {
		// The master merges inline pillar itself, and keeps nothing of that request.
		if text := value.Str(r.Load); r.Load.Get("cmd") != "_pillar" && regexp.MustCompile(secrets).MatchString(text) {
			t.Errorf("the master was sent %s", text)
		}
	}
	wantNotStored(s.Fleet, secrets)
}

func TestTheDaemonStoresAndLogsNoSecret(t *testing.T) {
	const secrets = "Hush|kept-nowhere"
	s := rig.NewFleet(t, 1)
	s.Write("roster", "sw1:\n  pillar: {api_token: HushRoster1}\n")
	s.Write("goproxy.yml", rig.Settings+"roster: file\nroster_file: roster\nreturn: rawfile_json\nrawfile_json.filename: state/results\n"+
		"schedule: {often: {function: state.apply, args: [port], kwargs: {test: true, pillar: {note: kept-nowhere}}, seconds: 1, run_on_start: true}}\n"+rig.API)
	s.Write("salt/port.sls", "{% do salt.log.error('token ' ~ pillar.api_token) %}\n"+describing("{{ pillar.api_token }}"))
	d := s.Run("--log-level", "debug")
	d.Await(`run-ended.*schedule:often`)
	reply := askAPI(t, d.Await(`url=(\S+)`)+"/v1/jobs?reply=wait",
		`{"devices": ["sw1"], "function": "state.apply", "args": ["port"], "kwargs": {"pillar": {"note": "kept-nowhere"}}}`)
	if !strings.Contains(reply, "description is <masked:") || strings.Contains(reply, "Hush") {
		t.Errorf("the reply is %s", reply)
	}
	d.Await("token <masked:")
	d.Stop()
	if regexp.MustCompile(secrets).MatchString(d.String()) {
		t.Errorf("the log is %s", d)
	}
	wantNotStored(s, secrets)
}
