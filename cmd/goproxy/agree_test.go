package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// process runs a command as a process of its own, in a folder and with further variables, and requires an outcome.
func (s *heldSite) process(dir string, env []string, code int, pattern string, words ...string) {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(s.t.Context(), "goproxy", words...)
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, append(os.Environ(), env...), &stdout, &stderr
	_ = command.Run()
	if got := (printed{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}); !got.has(code, pattern) {
		s.t.Fatalf("%v %v\n got %+v\nwant exit %d with %s", env, words, got, code, pattern)
	}
}

func (s *heldSite) wantNoCommit() {
	s.t.Helper()
	for i, sw := range s.switches {
		if sw.Commits() > 0 {
			s.t.Fatalf("sw%d was changed:\n%s", i+1, sw.Running())
		}
	}
}

func TestADaemonThatDiffersFromTheCommandDoesNotWrite(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan {{ grains.get('vlan', 10) }}]}\n")
	d := s.run("-d", "sw1")

	s.process(s.dir, []string{"GOPROXY_OPT_TEST=true"}, 0, `\+vlan 10`, "apply", "-t", "*")
	s.process(s.dir, []string{"GOPROXY_OPT_GRAINS__VLAN=20"}, 2, "nothing was run.*the setting 'grains'", "apply", "-d", "sw1")
	s.write("goproxy.yml", heldSettings+"test: true\n")
	s.expect(0, `\+vlan 10`, "apply", "-d", "sw1")
	s.expect(2, "the setting 'test'.*SIGHUP", "apply", "-d", "sw1", "test=False")

	s.write("goproxy.yml", heldSettings+"grains: {vlan: 30}\n")
	s.expect(2, "the setting 'grains'", "call", "-d", "sw1", "net.load_config", "text=vlan 40")
	s.expect(0, `(?s)\+vlan 30.*ran without the daemon`, "apply", "-d", "sw1", "--test")
	s.wantNoCommit()
	s.expect(1, "sw1: not started.*the setting 'grains'", "apply", "-t", "*", "--summary")

	// Neither a comment nor a key for the daemon alone is a difference.
	d.signal(syscall.SIGHUP)
	d.await("msg=reloaded")
	s.write("goproxy.yml", heldSettings+"grains: {vlan: 30} # the guests\nmax_jobs: 5\n")
	s.process(s.dir, []string{"GOPROXY_OPT_TEST=false", "GOPROXY_OPT_LOG_LEVEL=debug"}, 0, `\+vlan 30`, "apply", "-d", "sw1")

	s.write("salt/_modules/mine.star", "def one():\n    return 1\n")
	s.expect(2, "the Starlark files.*Restart", "apply", "-d", "sw1")
	s.expect(0, "Starlark files have changed.*restart", "status")

	// Undoing a change does not wait for that restart.
	s.expect(0, `(?s)-vlan 30.*ran without the daemon`, "call", "-d", "sw1", "net.rollback", "--summary")
}

func TestADaemonDoesNotUseAnotherValueOfAVariable(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+"env: {driver: env}\nsafe: {driver: vault}\n")
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan {{ salt['sdb.get']('sdb://env/VLAN') }}]}\n")
	s.write("key", "only-the-service-has-this")
	d := &daemon{t: t, command: exec.CommandContext(t.Context(), "goproxy", "run", "-c", s.dir)}
	d.command.Env = append(os.Environ(), "VLAN=300", "UNUSED=1", "VAULT_NAMESPACE=live", "GOPROXY_SECRET_TACACS__KEY=key")
	d.command.Stdout, d.command.Stderr = d, d
	must(t, d.command.Start())
	t.Cleanup(func() { _ = d.command.Wait() })
	d.await("state=up")

	s.process(s.dir, []string{"VLAN=400"}, 1, "VLAN: the command and the daemon have different values", "apply", "-d", "sw1")
	s.process(s.dir, []string{"VAULT_NAMESPACE=staging"}, 1, "VAULT_NAMESPACE: the command and the daemon", "call", "-d", "sw1", "sdb.get", "sdb://safe/net/tacacs/key")
	s.write("other", "another-key-altogether")
	s.process(s.dir, []string{"GOPROXY_SECRET_TACACS__KEY=other"}, 2, `\$GOPROXY_SECRET_TACACS__KEY`, "apply", "-d", "sw1")
	s.wantNoCommit()
	s.process(s.dir, []string{"UNUSED=2"}, 0, "changed=1", "apply", "-d", "sw1")
	s.process(s.dir, []string{"VLAN=300"}, 0, "Already configured", "apply", "-d", "sw1")
}

func TestAServerRefusesACheckoutThatDiffers(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+heldAPI)
	s.write(".git/HEAD", strings.Repeat("ab", 20))
	checkout := &heldSite{site: site{t: t, dir: filepath.Join(t.TempDir(), "checkout")}}
	must(t, os.CopyFS(checkout.dir, os.DirFS(s.dir)))
	url := s.run().await(`url=(\S+)\n`)
	env := []string{"GOPROXY_SERVER=" + url, "GOPROXY_TOKEN=" + heldToken}

	checkout.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	for _, dir := range []string{checkout.dir, filepath.Join(checkout.dir, "salt")} {
		s.process(dir, env, 2, "does not have the tree in .*checkout.*file_roots", "plan", "-d", "sw1")
		s.process(dir, env, 2, "does not have the tree", "apply", "-d", "sw1")
	}
	s.process(checkout.dir, env, 0, "True", "call", "-d", "sw1", "test.ping")
	outside := t.TempDir()
	s.process(outside, env, 3, "the server "+url+" runs its own tree, at commit abababab", "plan", "-d", "sw1")
	s.process(outside, append(env, "GOPROXY_OPT_TEST=true"), 0, `\+vlan 10`, "apply", "-d", "sw1")
	s.process(outside, append(env, "GOPROXY_OPT_SALTENV=dev"), 2, `would ignore \$GOPROXY_OPT_SALTENV`, "apply", "-d", "sw1")
	s.wantNoCommit()

	checkout.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 10]}\r\n")
	s.process(checkout.dir, env, 0, "changed=1", "apply", "-d", "sw1")
}

func TestAnOwnerRefusesACommandsOtherTree(t *testing.T) {
	t.Parallel()
	s := newClusterSite(t, 1)
	s.start("")
	s.await(0, "sw1 +up", "status")
	other := &heldSite{site: site{t: t, dir: t.TempDir()}}
	must(t, os.CopyFS(filepath.Join(other.dir, "pillar"), os.DirFS(filepath.Join(s.dir, "pillar"))))
	other.write("goproxy.yml", strings.ReplaceAll(s.settings(""), s.dir, other.dir))
	other.write("salt/top.sls", "base: {'*': [vlan]}\n")
	other.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 20]}\n")
	other.expect(1, "not started.*file_roots", "apply", "-d", "sw1")
	s.wantNoCommit()
	other.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 10]}\n")
	other.expect(0, "changed=1", "apply", "-d", "sw1")
}

func TestACommandDoesNotMistakeItsRootsForTheMasters(t *testing.T) {
	s := acceptingSite(t, 1)
	s.join()
	s.expect(0, "(?s)vlan 20.*needs --from-master", "apply", "-d", "sw1", "--test")
	s.expect(2, "give --from-master", "apply", "-d", "sw1")
	s.wantNoCommit()
	s.expect(0, "vlan 20", "apply", "-d", "sw1", "--from-master")
}
