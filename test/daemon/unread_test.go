package daemon

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// spawnUnread starts a command whose output goes to a pipe that is full already.
func spawnUnread(s *rig.Fleet, words ...string) (*exec.Cmd, io.Reader) {
	t := s.T
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	defer writer.Close()
	t.Cleanup(func() { reader.Close() })
	testkit.Must(t, writer.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	if _, err := writer.WriteString(strings.Repeat("\n", 4<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe is not full: %v", err)
	}
	command := exec.CommandContext(t.Context(), "goproxy", append(words, "-c", s.Dir)...)
	command.Stdout, command.Stderr = writer, writer
	testkit.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return command, reader
}

func TestAnUnreadLogStopsNothing(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+"devices: [sw1]\n")
	command, _ := spawnUnread(s, "run")
	s.Await(0, "sw1 +up", "status")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
	s.Write("goproxy.yml", rig.Settings)
	testkit.Must(t, command.Process.Signal(syscall.SIGHUP))
	s.Await(0, "sw2 +up", "status")
	testkit.Must(t, command.Process.Signal(syscall.SIGTERM))
	testkit.Must(t, command.Wait())
}

func TestTheLogTellsOfTheLinesThatItDropped(t *testing.T) {
	s := rig.NewFleet(t, 1)
	_, output := spawnUnread(s, "run")
	s.Await(0, "sw1 +up", "status")
	s.Write("salt/loud.sls", "{% for n in range(100) %}{% do salt['log.error']('x' * 50000) %}{% endfor %}\n")
	s.Expect(0, "", "call", "-d", "sw1", "state.show_sls", "loud")
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), `log lines were dropped, since standard error was not being read" lines=`) {
			return
		}
	}
	t.Error("the log does not tell of its gap")
}

func TestUnreadOutputDelaysNoSave(t *testing.T) {
	s := rig.NewFleet(t, 3)
	spawnUnread(s, "apply", "--target", "*", "--parallel", "1")
	for _, sw := range s.Switches {
		testkit.WaitFor(t, func() bool { return strings.Contains(sw.Startup(), "vlan 10") }, func() any { return sw.Running() })
	}
}
