package platform

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const newPassword = "N3wPassw0rd"

// risky has texts that touch goproxy's way in, in one platform's language.
type risky struct {
	// filter binds the ACL GUARD to the management port, and password gives admin the newPassword.
	filter, password string
}

func riskyOn(p platform) risky {
	return map[string]risky{
		"eos": {
			"ip access-list GUARD\n 10 deny ip any any\ninterface Management1\n ip access-group GUARD in\n",
			"username admin privilege 15 role network-admin secret " + newPassword + "\n",
		},
		"nxos": {
			"ip access-list GUARD\n 10 deny ip any any\ninterface mgmt0\n ip access-group GUARD in\n",
			"username admin password 0 " + newPassword + " role network-admin\n",
		},
		"ios": {
			"ip access-list standard GUARD\n deny any\nline vty 0 4\n access-class GUARD in\n",
			"username admin privilege 15 secret 0 " + newPassword + "\n",
		},
		"junos": {
			"set firewall filter GUARD term all then discard\nset interfaces me0 unit 0 family inet filter input GUARD\n",
			"set system login user admin authentication plain-text-password-value " + newPassword + "\n",
		},
	}[strings.TrimSuffix(p.driver, "_ssh")]
}

func (b *bench) failedLogins() int { return b.sw.(interface{ FailedLogins() int }).FailedLogins() }

// loadTimed is load, as a replace where only that has a timer.
func (b *bench) loadTimed(text string) []string {
	if b.timesMerges {
		return b.load(text)
	}
	return b.load(b.old+text, "replace=True")
}

// interrupt starts a call, and sends it a signal once something holds.
func (b *bench) interrupt(signal syscall.Signal, when func() bool, words []string) string {
	var said bytes.Buffer
	command := b.Command(words...)
	command.Stdout, command.Stderr = &said, &said
	testkit.Must(b.T, command.Start())
	testkit.WaitFor(b.T, when, func() any { return b.running() })
	testkit.Must(b.T, command.Process.Signal(signal))
	if command.Wait() == nil {
		b.T.Errorf("%q has passed: %s", words, &said)
	}
	return said.String()
}

func onEachPlatform(t *testing.T, test func(*bench, risky)) {
	onEach(t, func(_ *testing.T, b *bench) { test(b, riskyOn(b.platform)) })
}

func TestARiskyChangeThatKeepsTheLoginIsAnOrdinaryCommit(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		r := b.succeed(b.loadTimed(texts.filter)...)
		if r.CommitID != "" || r.Comment != "" || !strings.Contains(r.Said, "confirmed over a new login") || !strings.Contains(b.running(), "GUARD") {
			b.T.Error(r.Said)
		}
		b.checkHolds(b.running())
		b.succeed("net.rollback")
		b.checkHolds(b.old)
		if r := b.succeed(b.load(texts.filter, "allow_lockout=True")...); strings.Contains(r.Said, "timer") {
			b.T.Error(r.Said)
		}
	})
}

func TestAChangeThatCutsGoproxyOffIsNotKept(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		if !b.timesMerges {
			b.refuse("may cut goproxy off, since it touches interface mgmt0.*allow_lockout", b.load(texts.filter, "test=True")...)
			b.refuse("may cut goproxy off", b.load(texts.filter)...)
			b.checkHolds(b.old)
		}
		dropped := make(chan struct{}, 1)
		b.sw.Inject(func(fault.Request) fault.Fault {
			if strings.Count(b.sw.Running(), "GUARD") < 2 {
				return fault.Fault{}
			}
			select {
			case dropped <- struct{}{}:
			default:
			}
			return fault.Fault{Kind: fault.Drop}
		})
		b.loginWith("admin", 2)
		said := b.interrupt(syscall.SIGTERM, func() bool { return len(dropped) > 0 }, b.loadTimed(texts.filter))
		if !regexp.MustCompile("the change touches .* commit timer of 2m0s.*not confirmed.*allow_lockout").MatchString(said) {
			b.T.Error(said)
		}
		b.ahead.Add(int64(3 * time.Minute))
		b.loginWith("admin", rig.LongTimeout)
		b.checkHolds(b.old)
		b.succeed(b.load(fmt.Sprintf(b.vlan, 7))...)
		if strings.Contains(b.startup(), "GUARD") {
			b.T.Error("a later job has saved the change")
		}
	})
}

func TestAnUnknownPasswordIsTriedOnceAndNotKept(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		if !b.timesMerges {
			b.refuse("touches the user admin", b.load(texts.password)...)
			return
		}
		// The refusal must have reached goproxy, which otherwise rightly logs in to undo the change. A retry would come in this time too.
		refusedAt := sync.OnceValue(time.Now)
		said := b.interrupt(syscall.SIGTERM, func() bool { return b.failedLogins() > 0 && time.Since(refusedAt()) > 2*time.Second }, b.load(texts.password))
		if b.ahead.Add(int64(3 * time.Minute)); !strings.Contains(said, "touches the user admin") || b.failedLogins() != 1 {
			b.T.Errorf("%d failed logins: %s", b.failedLogins(), said)
		}
		b.checkHolds(b.old)
	})
}

func TestTheNextJobUndoesWhatAKilledOneLeftUnconfirmed(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		for _, next := range [][]string{{"net.load_config", "text=" + fmt.Sprintf(b.vlan, 7)}, {"net.cli", b.write}} {
			b.old = b.running() // the simulated Junos refuses its exec command, after the undoing
			command := b.Command(b.loadTimed(texts.filter)...)
			command.Env = append(command.Environ(), rig.ConfirmWaitVariable+"=20")
			testkit.Must(b.T, command.Start())
			testkit.WaitFor(b.T, func() bool { return strings.Count(b.sw.Running(), "GUARD") >= 2 }, func() any { return b.running() })
			testkit.Must(b.T, command.Process.Kill())
			_ = command.Wait()
			if r := b.Call(next...); r.Code != 0 && next[1] != "clear arp" || strings.Contains(b.running()+b.startup(), "GUARD") {
				b.T.Errorf("%q has kept the change: %s", next, r.Said)
			}
			b.checkHolds(b.running())
		}
	})
}

func TestRotatingThePassword(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		b.Write("pillar/proxy.sls", fmt.Sprintf("proxy: {driver: %s, host: 127.0.0.1, username: admin, passwords: [%s, admin, Th1rdOne], optional_args: {%s}}\n",
			b.driver, newPassword, b.optionalArgs))
		r := b.succeed(b.load(texts.password)...)
		// The new one fails at the start. Without a timer nothing has the login start over, so the old one fails once too.
		if want := map[bool]int{true: 1, false: 2}[b.timesMerges]; b.failedLogins() > want || strings.Contains(r.Said, newPassword) {
			b.T.Errorf("%d failed logins: %s", b.failedLogins(), r.Said)
		}
		b.checkHolds(b.running())
		before := b.failedLogins()
		if r := b.succeed(b.load(strings.Replace(b.merge, "café", "Th1rdOne", 1), "test=True")...); strings.Contains(r.Said, "Th1rdOne") {
			b.T.Error(r.Said)
		}
		if b.succeed("test.ping"); b.failedLogins() != before || b.running() == b.old {
			b.T.Errorf("%d failed logins after the change", b.failedLogins()-before)
		}
	})
}

func TestRotatingThePasswordByItsHash(t *testing.T) {
	// Of newPassword, from openssl passwd.
	const (
		md5    = "$1$Xy7.k/Qa$ImiQ.YawTKoaG42qD58Fv0"
		sha256 = "$5$Xy7.k/Qa$7Tuc.92ZAzsgVhJIMH/WGQeKxWmKzku60/Ycvzmq8mD"
		sha512 = "$6$Xy7.k/Qa$BTQBD65zT58GS/JHP.OoE57i1uKhOt5XGKu27ysmvt1PScmj8oepibkRGHGlI7EN/kwODdvwA1sZEnsZCp5Ve1"
	)
	onEachPlatform(t, func(b *bench, _ risky) {
		text := map[string]string{
			"eos":   "username admin privilege 15 role network-admin secret sha512 " + sha512,
			"nxos":  "username admin password 5 " + sha256 + " role network-admin",
			"ios":   "username admin privilege 15 secret 5 " + md5,
			"junos": `set system login user admin authentication encrypted-password "` + sha512 + `"`,
		}[strings.TrimSuffix(b.driver, "_ssh")] + "\n"
		b.Write("pillar/proxy.sls", fmt.Sprintf("proxy: {driver: %s, host: 127.0.0.1, username: admin, passwords: [%s, admin], optional_args: {%s}}\n",
			b.driver, newPassword, b.optionalArgs))
		var allowed []string
		if !b.timesMerges { // No timer would undo a hash of the wrong password.
			b.refuse("touches the user admin.*allow_lockout", b.load(text)...)
			allowed = []string{"allow_lockout=True"}
		}
		if r := b.succeed(b.load(text, allowed...)...); strings.Contains(r.Said, "Xy7.k/Qa") || !strings.Contains(b.running(), "Xy7.k/Qa") {
			b.T.Error(r.Said)
		}
		b.checkHolds(b.running())
		// Unlike cleartext, which is salted anew, the hash is no change the second time.
		b.loginWith(newPassword, rig.LongTimeout)
		if r := b.succeed(b.load(text)...); r.Diff != "" {
			b.T.Error(r.Said)
		}
	})
}

func TestRotatingThePasswordUnderVerify(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		if !b.timesMerges {
			return
		}
		b.Write("pillar/proxy.sls", fmt.Sprintf("proxy: {driver: %s, host: 127.0.0.1, username: admin, passwords: [%s, admin], optional_args: {%s}}\n",
			b.driver, newPassword, b.optionalArgs))
		b.highstate([]string{managed("user", texts.password)})
		if r := b.succeed("rollout.apply", "verify=True", "settle=0s"); b.failedLogins() != 1 || strings.Contains(r.Said, newPassword) {
			b.T.Errorf("%d failed logins: %s", b.failedLogins(), r.Said)
		}
		b.checkHolds(b.running())
		b.loginWith(newPassword, rig.LongTimeout)
		b.refuse("old password", "net.rollback")
		b.succeed("test.ping")
	})
}

func TestARollbackKeepsTheUserThatGoproxyHasMovedTo(t *testing.T) {
	onEachPlatform(t, func(b *bench, texts risky) {
		text := strings.ReplaceAll(texts.password, " admin ", " robot ")
		if b.driver == "junos" {
			text += "\nset system login user robot class super-user\n"
		}
		b.succeed(b.load(text)...)
		b.Write("pillar/proxy.sls", fmt.Sprintf("proxy: {driver: %s, host: 127.0.0.1, username: robot, password: %s, optional_args: {%s}}\n",
			b.driver, newPassword, b.optionalArgs))
		b.refuse("takes away the user robot", "net.rollback")
		b.succeed("test.ping")
	})
}

func TestRebuildingABoundACLLineByLineHasATimer(t *testing.T) {
	onEachPlatform(t, func(b *bench, _ risky) {
		if b.driver != "ios" {
			return
		}
		const list = "ip access-list standard SSH\n 10 permit 10.0.0.0 0.255.255.255\n 20 permit 127.0.0.1\n"
		b.succeed(b.load(list+"line vty 0 4\n access-class SSH in\n", "allow_lockout=True")...)
		var timed atomic.Bool
		b.sw.Inject(func(request fault.Request) fault.Fault {
			timed.CompareAndSwap(false, strings.Contains(strings.Join(request.Commands, " "), "revert timer"))
			return fault.Fault{}
		})
		want := b.running()
		if r := b.succeed(b.load("no ip access-list standard SSH\n" + list)...); !timed.Load() || r.Diff != "" {
			b.T.Errorf("under a timer: %t: %s", timed.Load(), r.Said)
		}
		b.checkHolds(want)
		b.succeed(b.load(fmt.Sprintf(b.vlan, 7))...) // no timer is left running
	})
}
