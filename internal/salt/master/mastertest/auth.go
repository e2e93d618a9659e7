package mastertest

import (
	"crypto/rsa"
	"encoding/base64"
	"strings"

	"goproxy/internal/salt/wire"
	"goproxy/value"
)

type keyState int

const (
	pending keyState = iota
	accepted
	rejected
)

// minion is what the master holds under an id.
type minion struct {
	state   keyState
	public  string // empty until the id first signs in
	session secret
}

// minion makes a pending one if there is none.
func (m *Master) minion(id string) *minion {
	if m.minions[id] == nil {
		m.minions[id] = &minion{session: newSecret()}
		if m.options.AutoAccept {
			m.minions[id].state = accepted
		}
	}
	return m.minions[id]
}

// Accept accepts the key that each id has shown, or else the first that it will show.
func (m *Master) Accept(ids ...string) {
	m.update(func() {
		for _, id := range ids {
			m.minion(id).state = accepted
		}
	})
}

// Reject rejects an id's key, and changes the publish key.
func (m *Master) Reject(id string) {
	m.update(func() { m.minion(id).state, m.publishKey = rejected, newSecret() })
}

// Delete forgets an id's key, and changes the publish key, as salt-key -d does.
func (m *Master) Delete(id string) {
	m.update(func() {
		delete(m.minions, id)
		m.publishKey = newSecret()
	})
}

// acceptedKey returns nil unless an id is accepted.
func (m *Master) acceptedKey(id string) *rsa.PublicKey {
	if known := m.minions[id]; known != nil && known.state == accepted {
		return parsePublic(known.public)
	}
	return nil
}

func (m *Master) hasToken(load *value.Dict) bool {
	key := m.acceptedKey(value.Str(load.Get("id")))
	return key != nil && isToken(key, load.Get("tok"))
}

func (m *Master) signIn(load *value.Dict) any {
	if m.options.Version < 3 { // it knows of no other algorithms
		load = value.NewDict("id", load.Get("id"), "pub", load.Get("pub"), "nonce", load.Get("nonce"))
	}
	known, shown := m.minion(value.Str(load.Get("id"))), strings.TrimSpace(value.Str(load.Get("pub")))
	if known.public == "" {
		known.public = shown
	}
	var answer *value.Dict
	switch key := parsePublic(shown); {
	case key == nil || known.state == rejected || known.public != shown:
		answer = value.NewDict("ret", false)
	case known.state == pending:
		answer = value.NewDict("ret", true)
	default:
		answer = m.acceptance(known, key, load)
	}
	answer.Set("nonce", load.Get("nonce"))
	packed := pack(answer)
	return value.NewDict("enc", "clear", "load", value.Bytes(packed), "sig", sign(m.options.Key, load.Get("sig_algo"), packed))
}

func (m *Master) acceptance(known *minion, key *rsa.PublicKey, load *value.Dict) *value.Dict {
	own := PublicPEM(m.options.Key)
	answer := value.NewDict("enc", "pub", "pub_key", own, "publish_port", portOf(m.publishing), "aes", m.publishKey.encryptTo(key, load.Get("enc_algo")))
	if m.options.Version >= 3 {
		answer.Set("session", known.session.encryptTo(key, load.Get("enc_algo")))
	}
	if m.options.Signer != nil {
		answer.Set("pub_sig", base64.StdEncoding.EncodeToString(wire.Raw(sign(m.options.Signer, load.Get("sig_algo"), []byte(own))))+"\n")
	}
	return answer
}

// open returns a request's load, or nil for a bad one, and the key for the reply.
func (m *Master) open(envelope *value.Dict) (*value.Dict, secret) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch known := m.minions[value.Str(envelope.Get("id"))]; {
	case envelope.Get("enc") == "clear":
		if load := dictOf(envelope.Get("load")); load.Get("cmd") == "_auth" {
			return load, secret{}
		}
	case m.options.Version < 3:
		return m.publishKey.open(envelope.Get("load")), m.publishKey
	case known != nil:
		if load := known.session.open(envelope.Get("load")); load.Get("id") == envelope.Get("id") && load.Has("ts") && m.hasToken(load) {
			load.Delete("tok")
			return load, known.session
		}
	}
	return nil, secret{}
}

func (m *Master) serveRequests(p *peer) {
	if !p.greet("ROUTER", "REQ") {
		return
	}
	for envelope := p.receive(); envelope != nil; envelope = p.receive() {
		load, key := m.open(envelope)
		if load == nil {
			p.reply("bad load")
			continue
		}
		request := Request{ID: value.Str(load.Get("id")), Command: value.Str(load.Get("cmd")), Load: load}
		var reply any
		switch fault := m.record(request); fault {
		case Stall:
			continue
		case Drop:
			return
		case Fail:
			reply = key.seal(value.Str(load.Get("nonce")), "")
		case None, DropReply:
			if m.update(func() { reply = m.answer(request, envelope, key) }); fault == DropReply {
				return
			}
		}
		p.reply(reply)
	}
}

func (m *Master) record(request Request) Fault {
	var decide func(Request) Fault
	m.update(func() { m.received, decide = append(m.received, request), m.fault })
	if decide == nil {
		return None
	}
	return decide(request)
}

func (m *Master) answer(r Request, envelope *value.Dict, key secret) any {
	switch r.Command {
	case "_auth":
		return m.signIn(r.Load)
	case "_pillar":
		return m.privatePillar(r, envelope)
	case "_master_tops", "_minion_event", "_mine", "_mine_get", "_mine_delete", "_mine_flush":
		if m.options.Version < 3 && !m.hasToken(r.Load) {
			return key.seal(value.Str(r.Load.Get("nonce")), &value.Dict{})
		}
	}
	return key.seal(value.Str(r.Load.Get("nonce")), m.run(r))
}

func (m *Master) privatePillar(r Request, envelope *value.Dict) any {
	public, once := m.acceptedKey(r.ID), newSecret()
	if public == nil {
		return value.NewDict("error", "AES key not found")
	}
	key := once.encryptTo(public, envelope.Get("enc_algo"))
	data := pack(value.NewDict("key", key, "nonce", r.Load.Get("nonce"), "pillar", m.pillarFor(r)))
	signed := value.NewDict("data", value.Bytes(data), "sig", sign(m.options.Key, envelope.Get("sig_algo"), data))
	return value.NewDict("key", key, "pillar", once.seal("", signed))
}
