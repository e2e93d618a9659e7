package main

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
)

// spawnUnread starts a command whose output goes to a pipe that is full already.
func (s *heldSite) spawnUnread(words ...string) (*exec.Cmd, io.Reader) {
	t := s.t
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	t.Cleanup(func() { reader.Close() })
	must(t, writer.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	if _, err := writer.WriteString(strings.Repeat("\n", 4<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe is not full: %v", err)
	}
	command := exec.CommandContext(t.Context(), "goproxy", append(words, "-c", s.dir)...)
	command.Stdout, command.Stderr = writer, writer
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return command, reader
}

func TestAnUnreadLogStopsNothing(t *testing.T) {
	s := newHeldSite(t, 2)
	s.write("goproxy.yml", heldSettings+"devices: [sw1]\n")
	command, _ := s.spawnUnread("run")
	s.await(0, "sw1 +up", "status")
	s.expect(0, "vlan 10", "apply", "-d", "sw1")
	s.write("goproxy.yml", heldSettings)
	must(t, command.Process.Signal(syscall.SIGHUP))
	s.await(0, "sw2 +up", "status")
	must(t, command.Process.Signal(syscall.SIGTERM))
	must(t, command.Wait())
}

func TestTheLogTellsOfTheLinesThatItDropped(t *testing.T) {
	s := newHeldSite(t, 1)
	_, output := s.spawnUnread("run")
	s.await(0, "sw1 +up", "status")
	s.write("salt/loud.sls", "{% for n in range(100) %}{% do salt['log.error']('x' * 50000) %}{% endfor %}\n")
	s.expect(0, "", "call", "-d", "sw1", "state.show_sls", "loud")
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), `log lines were dropped, since standard error was not being read" lines=`) {
			return
		}
	}
	t.Error("the log does not tell of its gap")
}

func TestUnreadOutputDelaysNoSave(t *testing.T) {
	s := newHeldSite(t, 3)
	s.spawnUnread("apply", "--target", "*", "--parallel", "1")
	for _, sw := range s.switches {
		waitFor(t, func() bool { return strings.Contains(sw.Startup(), "vlan 10") }, func() any { return sw.Running() })
	}
}
