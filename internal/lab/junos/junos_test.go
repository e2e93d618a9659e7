package junos

import (
	"bufio"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
)

// A client is a NETCONF session without the SSH around it.
type client struct {
	*testing.T
	stream
	hangUp func()
}

func newSwitch(t *testing.T) (sw *Switch, elapsed *atomic.Int64) {
	elapsed = new(atomic.Int64)
	sw, err := New(Options{Name: "sw1", Now: func() time.Time { return time.Unix(1e9, elapsed.Load()) }})
	if err != nil {
		t.Fatal(err)
	}
	return sw, elapsed
}

func connect(t *testing.T, sw *Switch, chunked bool) *client {
	ours, theirs := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer theirs.Close()
		_ = sw.serveNETCONF("admin", theirs)
	}()
	c := &client{t, stream{in: bufio.NewReader(ours), out: ours}, func() { ours.Close(); <-done }}
	t.Cleanup(c.hangUp)
	capability := "urn:ietf:params:netconf:base:1.0"
	if chunked {
		capability = chunkedFraming
	}
	if _, err := c.read(); err != nil {
		t.Fatal(err)
	}
	if err := c.write(wrap("hello", wrap("capabilities", leaf("capability", capability)))); err != nil {
		t.Fatal(err)
	}
	c.chunked = chunked
	return c
}

// expect requires a text in an RPC's reply. A connection that ends reads as "hung up".
func (c *client) expect(want, rpc string) {
	c.Helper()
	_ = c.write(wrap(`rpc message-id="7"`, rpc))
	reply, err := c.read()
	if err != nil {
		reply = []byte("hung up")
	}
	if !strings.Contains(string(reply), want) {
		c.Errorf("%s\nwant %q in:\n%s", rpc, want, reply)
	}
}

func set(lines string) string {
	return wrap(`load-configuration action="set" format="text"`, leaf("configuration-set", lines))
}

const (
	ok      = "<ok/>"
	lock    = "<lock-configuration/>"
	commit  = "<commit-configuration/>"
	compare = `<get-configuration compare="rollback" rollback="0" format="text"/>`
	timed5  = "<commit-configuration><confirmed/><confirm-timeout>5</confirm-timeout></commit-configuration>"
)

func TestTheLockEndsWithItsConnection(t *testing.T) {
	sw, _ := newSwitch(t)
	first, second := connect(t, sw, true), connect(t, sw, false)
	first.expect(ok, lock)
	first.expect(ok, set("set snmp location here"))
	for _, rpc := range []string{lock, commit, set("set snmp location there")} {
		second.expect("configuration database locked by", rpc)
	}
	first.hangUp()
	second.expect("<configuration-output>\n</", compare)
	second.expect(ok, set("set snmp location there"))
	second.hangUp()
	connect(t, sw, true).expect("configuration database modified", lock)
}

func TestAConfirmedCommitExpiresUnlessConfirmed(t *testing.T) {
	for confirmation, stays := range map[string]bool{compare: false, commit: true, "<commit-configuration><check/></commit-configuration>": true} {
		sw, elapsed := newSwitch(t)
		c := connect(t, sw, true)
		c.expect(ok, set("set snmp location here"))
		c.expect(ok, timed5)
		elapsed.Add(int64(5*time.Minute - 1))
		c.expect("commit confirmed, rollback in 5mins", "<get-commit-revision-information/>")
		c.expect("<commit-confirmed>rollback pending</commit-confirmed>", "<get-commit-information/>")
		c.expect("</rpc-reply>", confirmation)
		elapsed.Add(1)
		if strings.Contains(sw.Running(), "location here") != stays || sw.Pending() != nil {
			t.Errorf("after %s, with %q pending:\n%s", confirmation, sw.Pending(), sw.Running())
		}
	}
}

func TestHistoryHoldsFiftyConfigs(t *testing.T) {
	sw, _ := newSwitch(t)
	c := connect(t, sw, true)
	c.expect("does not exist", `<load-configuration rollback="1"/>`)
	for i := range 60 {
		c.expect(ok, set("set snmp location "+strings.Repeat("x", i+1)))
		c.expect(ok, "<commit-configuration><log>a &amp; b</log></commit-configuration>")
	}
	c.expect("<log>a &amp; b</log>", "<get-commit-information/>")
	c.expect("not within range", `<load-configuration rollback="50"/>`)
	c.expect(ok, `<load-configuration rollback="49"/>`)
	c.expect("+  location "+strings.Repeat("x", 11)+";", compare)
	c.expect(ok, set("delete system root-authentication"))
	c.expect("Missing mandatory statement", commit)
}

func TestAPrivateCommitKeepsOthersChanges(t *testing.T) {
	sw, _ := newSwitch(t)
	c := connect(t, sw, false)
	c.expect("discarded on exit", "<open-configuration><private/></open-configuration>")
	c.expect(ok, set("set snmp location here"))
	if _, err := sw.Exec("configure", "set snmp contact noc", "commit and-quit"); err != nil {
		t.Fatal(err)
	}
	c.expect("not supported", timed5)
	c.expect(ok, commit)
	c.expect("location here;\ncontact noc;", `<command format="text">show configuration snmp</command>`)
}

func TestTheNetworkFollowsTheConfig(t *testing.T) {
	sw, _ := newSwitch(t)
	c := connect(t, sw, true)
	c.expect(ok, set("set interfaces ge-0/0/1 unit 0 family inet address 198.51.100.1/31\nset vlans ten vlan-id 10\n"+
		"set interfaces ge-0/0/2 unit 0 family ethernet-switching vlan members ten"))
	c.expect(ok, commit)
	c.expect("<ifa-local>198.51.100.1/31<", "<get-interface-information><terse/></get-interface-information>")
	c.expect("<ip-address>198.51.100.0<", "<get-arp-table-information/>")
	c.expect("<l2ng-l2-mac-logical-interface>ge-0/0/2.0<", "<get-ethernet-switching-table-information/>")
	c.expect("<lldp-local-port-id>ge-0/0/1<", "<get-lldp-neighbors-information/>")
	c.expect("<bad-element>get-nothing<", "<get-nothing/>")
	c.expect(ok, set("set interfaces me0 disable"))
	c.expect(ok, commit)
	c.expect("hung up", compare)
}

func TestALostReplyHidesACommit(t *testing.T) {
	sw, _ := newSwitch(t)
	sw.Inject(func(r fault.Request) fault.Fault {
		if slices.Contains(r.Commands, "commit-configuration") {
			return fault.Fault{Kind: fault.Drop, After: true}
		}
		return fault.Fault{}
	})
	c := connect(t, sw, true)
	c.expect(ok, set("set snmp location here"))
	c.expect("hung up", commit)
	if sw.Commits() != 1 || sw.Requests() != 2 {
		t.Errorf("%d commits in %d requests", sw.Commits(), sw.Requests())
	}
}
