package minion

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

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

// startSaltProxy starts a process that has salt-proxy's command line, and does nothing.
func startSaltProxy(t *testing.T, args ...string) (pid int, stop func()) {
	t.Helper()
	script := filepath.Join(t.TempDir(), "salt-proxy")
	testkit.Must(t, os.WriteFile(script, []byte("echo; read line\n"), 0o600))
	command := exec.CommandContext(t.Context(), "/bin/sh", append([]string{script}, args...)...)
	command.Args[0] = "python3"
	input, err := command.StdinPipe()
	testkit.Must(t, err)
	output, err := command.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, command.Start())
	_, err = output.Read(make([]byte, 1))
	testkit.Must(t, err)
	stop = func() { _, _ = input.Close(), command.Wait() }
	t.Cleanup(stop)
	return command.Process.Pid, stop
}

// listenAsSaltProxy opens an id's event socket. Closing it leaves the file, as kill -9 does.
func listenAsSaltProxy(t *testing.T, dir, id string) net.Listener {
	t.Helper()
	digest := sha256.Sum256([]byte(id))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("%s/minion_event_%x_pull.ipc", dir, digest[:5])})
	testkit.Must(t, err)
	listener.SetUnlinkOnClose(false)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// socketDir is short enough for a socket's path.
func socketDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // the test's own folder has a long name
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestRunRefusesADeviceWhoseSaltProxyRuns(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	s.Configure("root_dir: .\n")
	s.Salt.SetPillar("control", value.NewDict("proxy", value.NewDict("proxytype", "deltaproxy", "ids", value.NewList("sw1"))))
	folder := func(settings string) string {
		other := rig.Site{T: t, Dir: t.TempDir()}
		other.Write("proxy", settings)
		return other.Dir
	}
	sameMaster := "root_dir: .\n" + s.Salt.Config()
	for _, args := range [][]string{
		{"--proxyid=sw1", "-c", s.Dir},
		{"--proxyid=sw1", "-c", folder("root_dir: " + s.Dir)},
		{"--proxyid=sw1", "-d", "-c", folder(sameMaster)},
		{"--proxyid=other", "-c", folder(sameMaster + "id: sw1")},
		{"--proxyid=control", "-c", folder(sameMaster + "metaproxy: deltaproxy")},
	} {
		pid, stop := startSaltProxy(t, args...)
		s.Expect(2, fmt.Sprintf(`salt-proxy is running for sw1, .* stop process %d \(systemctl`, pid), "run", "-d", "sw2", "-d", "sw1")
		stop()
	}

	startSaltProxy(t, "--proxyid=sw10", "-c", s.Dir)
	startSaltProxy(t, "--proxyid=sw1", "-c", folder("root_dir: .\nmaster: lab.invalid"))
	listenAsSaltProxy(t, socketDir(t), "sw1")
	s.Join()
	s.Ask(0, "True", "test.ping")
}

func TestRunFindsAHiddenSaltProxyByItsSocket(t *testing.T) {
	s, dir := rig.NewFleet(t, 2), socketDir(t)
	settings := rig.Settings + "sock_dir: " + dir + "\n"
	s.Write("goproxy.yml", settings+"devices: [sw1]")
	listener := listenAsSaltProxy(t, dir, "sw1")
	s.Expect(2, "stop the process that listens on "+regexp.QuoteMeta(listener.Addr().String()), "run")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1", "--test")
	listener.Close()

	listenAsSaltProxy(t, dir, "sw2")
	d := s.Run()
	s.Write("goproxy.yml", settings)
	d.Signal(syscall.SIGHUP)
	d.Await("the old configuration stays: salt-proxy is running for sw2")
}

func TestASaltProxyThatIsStartedLaterGetsTheJobs(t *testing.T) {
	s, dir := rig.AcceptingSite(t, 2), socketDir(t)
	s.Configure("sock_dir: " + dir + "\nschedule: {tick: {function: test.ping, seconds: 1}}\n")
	d := s.Join()
	listener := listenAsSaltProxy(t, dir, "sw1")
	d.Await(`device=sw1 error="schedule 'tick': .* left out, since salt-proxy has been started`)
	jid := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("*", 30)))
	s.Salt.AwaitReturn(jid, "sw2")

	listener.Close()
	testkit.WaitFor(t, func() bool {
		later := s.Salt.Publish("*", "test.ping")
		s.Salt.AwaitReturn(later, "sw2")
		return len(s.Salt.Returns(later)) == 2
	}, func() any { return d })
	d.Stop()
	s.WantReturners(jid, "sw2")
	s.WantVLANs("", "30")
}
