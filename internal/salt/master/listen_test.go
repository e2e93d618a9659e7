package master_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/salt/master"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

// serves checks that a job for sw1 arrives, may run, and can be returned.
func (m *minion) serves(from *mastertest.Master) master.Publication {
	m.t.Helper()
	jid := from.Publish("sw1", "test.ping")
	job := m.hears(jid)
	must(m.t, job.Admit(m.t.Context(), "sw1"))
	must(m.t, job.Return(m.t.Context(), "sw1", value.NewDict("jid", jid, "return", true)))
	if returns := from.Returns(jid); len(returns) != 1 || returns[0].Get("id") != "sw1" || returns[0].Has("tok") {
		m.t.Fatalf("the master has the returns %v, want one from sw1, without its token", returns)
	}
	return job
}

func TestEachKeyHasItsOwnStanding(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		salt.Delete("sw1")
		salt.Reject("sw2")
		m := newMinion(t, salt.Config()).listen()
		m.awaitState("sw1", master.Pending)
		m.awaitState("sw2", master.Rejected)

		salt.Accept("sw1")
		salt.AwaitSubscribers(1)
		m.awaitState("sw1", master.Joined)
		if err := m.serves(salt).Admit(t.Context(), "sw2"); !errors.Is(err, master.ErrNotAccepted) {
			t.Errorf("the rejected id is admitted with %v", err)
		}
	})
}

func TestAwaitTellsOnceWhyItWaits(t *testing.T) {
	t.Parallel()
	salt := mastertest.Start(t, mastertest.Options{})
	m, told, done := newMinion(t, salt.Config()), make(chan error, 100), make(chan error, 1)
	go func() { done <- m.Await(t.Context(), "sw1", func(err error) { told <- err }) }()
	salt.AwaitRequests("_auth", 3)
	salt.Accept("sw1")
	must(t, next(t, done))
	if err := next(t, told); !errors.Is(err, wire.ErrPending) || len(told) > 0 {
		t.Errorf("it told of %v and %d more, want only that the key is pending", err, len(told))
	}
}

func TestWhichMasterIsTrusted(t *testing.T) {
	type trial struct {
		salt     mastertest.Options
		settings string
		files    []string
		refusal  string
	}
	own, other := mastertest.PublicPEM(mastertest.MasterKey()), mastertest.PublicPEM(mastertest.OtherKey())
	const verify = "verify_master_pubkey_sign: true\n"
	signer := []string{"master_sign.pub", other}
	together(t, map[string]trial{
		"pinned":               {files: []string{"minion_master.pub", own}},
		"pinned on Windows":    {files: []string{"minion_master.pub", "\ufeff" + strings.ReplaceAll(own, "\n", "\r\n")}},
		"another pinned":       {files: []string{"minion_master.pub", other}, refusal: "minion_master.pub"},
		"damaged pin":          {files: []string{"minion_master.pub", ""}, refusal: "minion_master.pub"},
		"fingerprint":          {settings: "master_finger: '" + wire.Fingerprint(own) + "'\n"},
		"another fingerprint":  {settings: "master_finger: '" + wire.Fingerprint(other) + "'\n", refusal: "master_finger"},
		"signed":               {salt: mastertest.Options{Signer: mastertest.OtherKey()}, settings: verify, files: signer},
		"signed by a stranger": {salt: mastertest.Options{Signer: mastertest.MasterKey()}, settings: verify, files: signer, refusal: "not signed"},
		"not signed":           {settings: verify, files: signer, refusal: "not signed"},
		"SHA-224":              {settings: "encryption_algorithm: OAEP-SHA224\nsigning_algorithm: PKCS1v15-SHA224\n"},
	}, func(t *testing.T, c trial) {
		c.salt.AutoAccept = true
		salt := mastertest.Start(t, c.salt)
		m := newMinion(t, salt.Config()+c.settings, c.files...).listen()
		_, err := m.Pillar(t.Context(), master.Query{ID: "sw1", Grains: &value.Dict{}})
		if c.refusal == "" {
			must(t, err)
			m.awaitSubscription(salt)
			m.serves(salt)
			return
		}
		wantError(t, err, c.refusal)
		wantError(t, errors.New(m.awaitState("sw1", master.Untrusted).Error), c.refusal)
		if sent := salt.Requests("_pillar"); len(sent) > 0 {
			t.Errorf("a master that is not trusted was sent %v", sent)
		}
	})
}

func TestOnlyTheMastersOwnNewPublishesAreBelieved(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		seal := func() mastertest.Publish { return salt.Seal(value.NewDict("tgt", "sw1", "fun", "test.ping")) }
		refuses := func(p mastertest.Publish, why string) {
			t.Helper()
			salt.Send(p)
			wantError(t, next(t, m.refusals), why)
		}
		tampered, unsigned, overtaken, sound := seal(), seal(), seal(), seal()
		tampered.Envelope.Set("load", sound.Envelope.Get("load"))
		refuses(tampered, "signature is not the master's")
		unsigned.Envelope.Delete("sig")
		refuses(unsigned, "not signed")
		m.hears(salt.Send(sound))
		refuses(sound, "replaying")
		refuses(overtaken, "replaying")

		salt.Cut()
		salt.Heal()
		m.awaitSubscription(salt)
		refuses(sound, "replaying")

		unsent := seal()
		salt.Rotate()
		m.serves(salt)
		refuses(unsent, "replaying")
		m.serves(salt)
	})
}

func TestUnsignedPublishesCanBeAllowed(t *testing.T) {
	t.Parallel()
	salt := openMaster(t)
	m, p := join(t, salt, "sign_pub_messages: false\n"), salt.Seal(value.NewDict("tgt", "*", "fun", "test.ping"))
	p.Envelope.Delete("sig")
	m.hears(salt.Send(p))
}

func TestHeartbeatsAreAnswered(t *testing.T) {
	t.Parallel()
	salt := openMaster(t)
	m := join(t, salt, "")
	salt.Ping()
	m.serves(salt)
}

func TestAJobForManyIDsIsHeardOnce(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		m.hears(salt.Publish("*", "test.ping"))
		m.hears(salt.Publish("sw1", "test.ping"))
		m.hears(salt.Publish("sw2", "test.ping"))
	})
}

func TestRestartAndPartitionHeal(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		before := m.serves(salt)
		salt.Restart()
		must(t, before.Return(t.Context(), "sw2", value.NewDict("jid", "late")))
		salt.AwaitReturn("late", "sw2")
		m.awaitSubscription(salt)
		m.serves(salt) // whose serial is 1 again

		salt.Cut()
		m.awaitState("sw1", master.Unreachable)
		wantError(t, before.Return(t.Context(), "sw1", value.NewDict("jid", "lost")), salt.Address())
		salt.Heal()
		m.awaitSubscription(salt)
		m.serves(salt)
	})
}

func TestADeletedIDRunsNothingMore(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		salt.Delete("sw1")
		job := m.hears(salt.Publish("*", "test.ping"))
		if err := job.Admit(t.Context(), "sw1"); !errors.Is(err, master.ErrNotAccepted) {
			t.Errorf("the deleted id is admitted with %v", err)
		}
		must(t, job.Admit(t.Context(), "sw2"))
		m.awaitState("sw1", master.Pending)
		_, err := m.Options(t.Context())
		must(t, err)

		salt.Accept("sw1")
		m.awaitState("sw1", master.Joined)
		m.serves(salt)
	})
}

func TestAnEventIsNeverSentTwice(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := newMinion(t, salt.Config())
		must(t, m.Fire(t.Context(), "sw1", "first", nil, nil))
		salt.Restart()
		must(t, m.Fire(t.Context(), "sw1", "after a restart", nil, nil))
		salt.Break("_minion_event", mastertest.DropReply)
		wantError(t, m.Fire(t.Context(), "sw1", "unconfirmed", nil, nil), "closed the connection")
		if events := salt.Events(""); len(events) != 3 {
			t.Errorf("the master has %v, want each of three events once", events)
		}
	})
}

func listing(masters ...*mastertest.Master) string {
	return fmt.Sprintf("master: ['%s', '%s']\n", masters[0].Address(), masters[1].Address())
}

func TestFailOver(t *testing.T) {
	together(t, map[string]wire.Transport{"zeromq": wire.ZeroMQ, "tcp": wire.TCP}, func(t *testing.T, transport wire.Transport) {
		options := mastertest.Options{AutoAccept: true, Transport: transport}
		first, second := mastertest.Start(t, options), mastertest.Start(t, options)
		m := newMinion(t, listing(first, second)+"master_type: failover\ntransport: "+string(transport)+"\n").listen()
		m.awaitSubscription(first)
		m.serves(first)
		if heard := second.Requests(""); len(heard) > 0 {
			t.Errorf("the spare master was sent %v", heard)
		}
		first.Cut()
		m.awaitSubscription(second)
		m.serves(second)
	})
}

func TestAFailOverMasterNeedsThePinnedKey(t *testing.T) {
	t.Parallel()
	first, second := openMaster(t), mastertest.Start(t, mastertest.Options{AutoAccept: true, Key: mastertest.OtherKey()})
	m := newMinion(t, listing(first, second)+"master_type: failover\n").listen()
	m.awaitSubscription(first)
	first.Cut()
	m.awaitState("sw1", master.Untrusted)
}

func TestAllMastersOfAListAreHeard(t *testing.T) {
	t.Parallel()
	first, second := openMaster(t), openMaster(t)
	m := newMinion(t, listing(first, second)).listen()
	for _, salt := range []*mastertest.Master{first, second} {
		m.awaitSubscription(salt)
		m.serves(salt)
	}
	must(t, m.Tell(t.Context(), "sw1", "_mine", value.NewDict("data", value.NewDict("f", 1))))
	if !first.Mine("sw1").Has("f") || !second.Mine("sw1").Has("f") {
		t.Error("the mine is not on both masters")
	}
	first.Break("_minion_event", mastertest.DropReply)
	if err := m.Fire(t.Context(), "sw1", "once", nil, nil); err == nil || len(first.Events("")) != 1 || len(second.Events("")) != 0 {
		t.Errorf("an event that may have arrived gave %v, and the masters have %v and %v", err, first.Events(""), second.Events(""))
	}

	first.Cut()
	m.awaitState("sw1", master.Unreachable)
	m.serves(second)
	must(t, m.Fire(t.Context(), "sw1", "elsewhere", nil, nil))
	second.AwaitEvent("elsewhere")
	_, err := m.Pillar(t.Context(), master.Query{ID: "sw1", Grains: &value.Dict{}})
	must(t, err)
}

func TestWhatTheMasterFailsOnIsAnErrorAndIsNotRepeated(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		job := m.serves(salt)
		for command, send := range map[string]func() error{
			"_minion_event": func() error { return m.Fire(t.Context(), "sw1", "tag", nil, nil) },
			"_mine":         func() error { return m.Tell(t.Context(), "sw1", "_mine", nil) },
			"_return":       func() error { return job.Return(t.Context(), "sw1", nil) },
		} {
			for range 8 { // so that every connection is a used one
				must(t, m.Tell(t.Context(), "sw1", "_mine_flush", nil))
			}
			salt.Break(command, mastertest.Fail)
			before := len(salt.Requests(command))
			if err := send(); !errors.Is(err, master.ErrFailed) || len(salt.Requests(command)) != before+1 {
				t.Errorf("%s gave %v after %d requests, want ErrFailed after one", command, err, len(salt.Requests(command))-before)
			}
		}
	})
}
