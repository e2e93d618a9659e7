package main

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"goproxy/value"
)

// startSaltProxy starts a process that has salt-proxy's command line, and does nothing.
func startSaltProxy(t *testing.T, args ...string) (pid int, stop func()) {
	t.Helper()
	script := filepath.Join(t.TempDir(), "salt-proxy")
	must(t, os.WriteFile(script, []byte("echo; read line\n"), 0o600))
	command := exec.CommandContext(t.Context(), "/bin/sh", append([]string{script}, args...)...)
	command.Args[0] = "python3"
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	_, err = output.Read(make([]byte, 1))
	must(t, err)
	stop = func() { _, _ = input.Close(), command.Wait() }
	t.Cleanup(stop)
	return command.Process.Pid, stop
}

// listenAsSaltProxy opens an id's event socket. Closing it leaves the file, as kill -9 does.
func listenAsSaltProxy(t *testing.T, dir, id string) net.Listener {
	t.Helper()
	digest := sha256.Sum256([]byte(id))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("%s/minion_event_%x_pull.ipc", dir, digest[:5])})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// socketDir is short enough for a socket's path.
func socketDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // the test's own folder has a long name
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestRunRefusesADeviceWhoseSaltProxyRuns(t *testing.T) {
	s := acceptingSite(t, 2)
	s.configure("root_dir: .\n")
	s.salt.SetPillar("control", value.NewDict("proxy", value.NewDict("proxytype", "deltaproxy", "ids", value.NewList("sw1"))))
	folder := func(settings string) string {
		other := site{t: t, dir: t.TempDir()}
		other.write("proxy", settings)
		return other.dir
	}
	sameMaster := "root_dir: .\n" + s.salt.Config()
	for _, args := range [][]string{
		{"--proxyid=sw1", "-c", s.dir},
		{"--proxyid=sw1", "-c", folder("root_dir: " + s.dir)},
		{"--proxyid=sw1", "-d", "-c", folder(sameMaster)},
		{"--proxyid=other", "-c", folder(sameMaster + "id: sw1")},
		{"--proxyid=control", "-c", folder(sameMaster + "metaproxy: deltaproxy")},
	} {
		pid, stop := startSaltProxy(t, args...)
		s.expect(2, fmt.Sprintf(`salt-proxy is running for sw1, .* stop process %d \(systemctl`, pid), "run", "-d", "sw2", "-d", "sw1")
		stop()
	}

	startSaltProxy(t, "--proxyid=sw10", "-c", s.dir)
	startSaltProxy(t, "--proxyid=sw1", "-c", folder("root_dir: .\nmaster: lab.invalid"))
	listenAsSaltProxy(t, socketDir(t), "sw1")
	s.join()
	s.ask(0, "True", "test.ping")
}

func TestRunFindsAHiddenSaltProxyByItsSocket(t *testing.T) {
	s, dir := newHeldSite(t, 2), socketDir(t)
	settings := heldSettings + "sock_dir: " + dir + "\n"
	s.write("goproxy.yml", settings+"devices: [sw1]")
	listener := listenAsSaltProxy(t, dir, "sw1")
	s.expect(2, "stop the process that listens on "+regexp.QuoteMeta(listener.Addr().String()), "run")
	s.expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	listener.Close()

	listenAsSaltProxy(t, dir, "sw2")
	d := s.run()
	s.write("goproxy.yml", settings)
	d.signal(syscall.SIGHUP)
	d.await("the old configuration stays: salt-proxy is running for sw2")
}

func TestASaltProxyThatIsStartedLaterGetsTheJobs(t *testing.T) {
	s, dir := acceptingSite(t, 2), socketDir(t)
	s.configure("sock_dir: " + dir + "\nschedule: {tick: {function: test.ping, seconds: 1}}\n")
	d := s.join()
	listener := listenAsSaltProxy(t, dir, "sw1")
	d.await(`device=sw1 error="schedule 'tick': .* left out, since salt-proxy has been started`)
	jid := s.salt.Send(s.salt.Seal(addVLAN("*", 30)))
	s.salt.AwaitReturn(jid, "sw2")

	listener.Close()
	waitFor(t, func() bool {
		later := s.salt.Publish("*", "test.ping")
		s.salt.AwaitReturn(later, "sw2")
		return len(s.salt.Returns(later)) == 2
	}, func() any { return d })
	d.stop()
	s.wantReturners(jid, "sw2")
	s.wantVLANs("", "30")
}
