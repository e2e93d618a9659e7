package mastertest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

const pingContext = "beat"

// serveSubscriber takes a subscription, and then only the answers to pings.
func (m *Master) serveSubscriber(p *peer) {
	if p.isTCP {
		for envelope := p.receive(); envelope != nil; envelope = p.receive() {
			m.update(func() {
				if load := m.publishKey.open(envelope.Get("load")); m.hasToken(load) {
					p.subscribed, p.id = true, value.Str(load.Get("id"))
				}
			})
		}
		return
	}
	for ok := p.greet("PUB", "SUB"); ok; {
		var flags byte
		var body string
		flags, body, ok = p.readFrame()
		m.update(func() {
			p.subscribed = p.subscribed || flags == 0 && body == "\x01"
			if flags == command && body == "\x04PONG"+pingContext {
				m.pongs++
			}
		})
	}
}

func (m *Master) subscribers() (peers []*peer) {
	for p := range m.peers {
		if p.subscribed {
			peers = append(peers, p)
		}
	}
	return peers
}

// AwaitSubscribers waits until there are just so many: over ZeroMQ one for each
// process, and over TCP one for each id. What is published before is lost.
func (m *Master) AwaitSubscribers(count int) {
	m.t.Helper()
	m.await(fmt.Sprint(count, " subscribers"), func() bool { return len(m.subscribers()) == count })
}

// Ping sends each ZeroMQ subscriber a heartbeat, and waits until all have answered.
// They have then read all that was published before.
func (m *Master) Ping() {
	m.t.Helper()
	m.mu.Lock()
	peers := m.subscribers()
	due := m.pongs + len(peers)
	m.mu.Unlock()
	for _, p := range peers {
		p.write(frame(command, "\x04PING\x01\x2c"+pingContext))
	}
	m.await("the answers to a ping", func() bool { return m.pongs >= due })
}

// Publish is a job that has been sealed and signed.
type Publish struct {
	JID string
	// Envelope is what goes on the wire. A test may damage it.
	Envelope *value.Dict
	load     *value.Dict
}

// Seal returns a publish for [Master.Send]. The load needs "tgt" and "fun", and may override the rest.
func (m *Master) Seal(given *value.Dict) Publish {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial++
	m.jid++
	jid := fmt.Sprintf("%s%06d", time.Now().UTC().Format("20060102150405"), (portOf(m.requests)*1000+m.jid)%1_000_000)
	load := value.NewDict("arg", &value.List{}, "tgt_type", "glob", "jid", jid, "ret", "", "user", "root", "serial", m.serial)
	load.Update(given)
	sealed := m.publishKey.seal("", load)
	envelope := value.NewDict("enc", "aes", "load", sealed, "sig", sign(m.options.Key, nil, wire.Raw(sealed)))
	if m.options.Version >= 3 {
		envelope.Set("sig_algo", "PKCS1v15-SHA1")
	}
	return Publish{JID: value.Str(load.Get("jid")), Envelope: envelope, load: load}
}

// Send sends a publish, perhaps again, and returns its jid. Over TCP, one that
// targets by id goes only to the connections of those ids.
func (m *Master) Send(publish Publish) string {
	m.mu.Lock()
	peers := slices.DeleteFunc(m.subscribers(), func(p *peer) bool { return p.isTCP && !mayMatch(publish.load, p.id) })
	m.mu.Unlock()
	for _, p := range peers {
		p.publish(publish.Envelope, m.options.Version >= 3)
	}
	return publish.JID
}

// Publish sends a job to the ids that match a glob, and returns its jid.
func (m *Master) Publish(glob, function string, args ...any) string {
	return m.Send(m.Seal(value.NewDict("tgt", glob, "fun", function, "arg", value.NewList(args...))))
}

// Call publishes a job for one id, and returns the load of its return.
func (m *Master) Call(id, function string, args ...any) *value.Dict {
	m.t.Helper()
	return m.AwaitReturn(m.Publish(id, function, args...), id)
}

// Keywords returns the argument in which the salt command puts keywords, given as names and values.
func Keywords(pairs ...any) *value.Dict { return value.NewDict(append(pairs, "__kwarg__", true)...) }

// mayMatch is true of any target that depends on more than the id.
func mayMatch(load *value.Dict, id string) bool {
	switch target := load.Get("tgt"); load.Get("tgt_type") {
	case "glob", nil:
		return data.Glob(value.Str(target), id)
	case "pcre":
		matched, _ := regexp.MatchString("^(?:"+value.Str(target)+")", id)
		return matched
	case "list":
		if ids, isList := value.Items(target); isList {
			return slices.Contains(ids, any(id))
		}
		return slices.Contains(strings.Split(value.Str(target), ","), id)
	}
	return true
}
