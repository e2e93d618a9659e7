package main

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
)

func TestVerifyImpliesACanary(t *testing.T) {
	t.Parallel()
	f := newFabric(t, 4)
	f.breakBGP()
	f.expect(1, "1 failed, 3 skipped", verified("--target", "*", "--summary")...)
	f.want(untouched, fates{"sw1": undone})
}

func TestMaxFailuresStartsWithOneDevice(t *testing.T) {
	s := newHeldSite(t, 4)
	s.write("salt/vlan.sls", "broken: test.fail_without_changes\n")
	s.expect(1, "1 failed, 3 skipped", "apply", "--target", "*", "--max-failures", "1", "--summary")
}

// A closed terminal sends SIGHUP, and often twice.
func TestSIGHUPLeavesNoHalfChange(t *testing.T) {
	onEachTyped(t, func(t *testing.T, b *bench) {
		whole, _ := rehearse(t, b.platform, b.merge)
		halfway := newGate(t)
		b.sw.Inject(func(request fault.Request) fault.Fault {
			if strings.Contains(request.Commands[0], "name ten") {
				halfway.wait()
			}
			return fault.Fault{}
		})
		command := b.command(b.load(b.merge)...)
		must(t, command.Start())
		<-halfway.arrived
		for range 2 {
			must(t, command.Process.Signal(syscall.SIGHUP))
			time.Sleep(50 * time.Millisecond) // mostly lets the signal land first; either order must do
		}
		halfway.release()
		_ = command.Wait()
		if !command.ProcessState.Exited() {
			t.Errorf("the command ended with %s", command.ProcessState)
		}
		if b.running() == b.old {
			whole = b.old
		}
		b.checkHolds(whole)
	})
}
