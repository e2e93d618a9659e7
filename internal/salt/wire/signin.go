package wire

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/hex"
	"errors"
	"fmt"

	"goproxy/value"
)

// Minion is who signs in.
type Minion struct {
	ID    string
	Keys  *Keys
	Trust Trust
	Algorithms
	// AutosignGrains, which may be nil, are shown to a master that accepts keys by them.
	AutosignGrains *value.Dict
	// SignsRequests is Salt's minion_sign_messages.
	SignsRequests bool
}

// Session is a minion that a master has accepted. Nothing changes it.
type Session struct {
	minion *Minion
	master *rsa.PublicKey
	// In version 2 these are the same, and all minions share them.
	publishKey, requestKey secret
	version                int
	// PublishPort is where the master takes subscriptions.
	PublishPort int
}

// SameKey reports whether two sessions open the same publishes.
func (s *Session) SameKey(other *Session) bool { return s.publishKey == other.publishKey }

func newNonce() string {
	var nonce [16]byte
	rand.Read(nonce[:])
	return hex.EncodeToString(nonce[:])
}

// SignIn asks the master to accept a minion. Its error may be [ErrPending],
// [ErrRejected] or [ErrUntrusted].
//
// It always asks in version 3, which old masters take for version 2. The master
// signs its whole reply and our nonce, so Salt's older proofs are left out.
func (c *Conn) SignIn(ctx context.Context, m *Minion) (*Session, error) {
	pinned, err := m.pinned()
	if err != nil {
		return nil, err
	}
	nonce := newNonce()
	load := value.NewDict(
		"cmd", "_auth", "id", m.ID, "nonce", nonce, "pub", m.Keys.public,
		"enc_algo", m.Encryption.name(encryptionPrefix), "sig_algo", m.Signing.name(signingPrefix),
	)
	if m.AutosignGrains.Len() > 0 {
		load.Set("autosign_grains", m.AutosignGrains)
	}
	reply, err := c.exchange(ctx, value.NewDict("enc", "clear", "version", 3, "load", load))
	if err != nil {
		return nil, err
	}
	envelope, _ := reply.(*value.Dict)
	signed, signature := Raw(envelope.Get("load")), Raw(envelope.Get("sig"))
	if signed == nil {
		return nil, unsignedRefusal(reply)
	}
	if pinned != nil && !m.Signing.verifies(pinned, signed, signature) {
		return nil, m.notPinnedError()
	}
	answer, err := unpackDict(signed)
	switch {
	case err != nil:
		return nil, err
	case answer.Get("nonce") != nonce:
		return nil, untrusted("its reply is not to this sign-in")
	case answer.Has("ret"):
		return nil, refusal(answer)
	}
	master, err := m.verifyMasterKey(answer)
	if err != nil {
		return nil, err
	}
	if !m.Signing.verifies(master, signed, signature) {
		return nil, untrusted("its reply is not signed with the key that it shows")
	}
	session, err := m.newSession(answer, master)
	if err == nil {
		err = m.pin(answer, master)
	}
	if err != nil {
		return nil, err
	}
	return session, nil
}

func (m *Minion) newSession(acceptance *value.Dict, master *rsa.PublicKey) (_ *Session, err error) {
	s := &Session{minion: m, master: master, version: 2}
	if _, err := fmt.Sscan(value.Str(acceptance.Get("publish_port")), &s.PublishPort); err != nil {
		return nil, errors.New("the master did not name its publish port")
	}
	if s.publishKey, err = m.Encryption.decryptSecret(m.Keys.private, acceptance.Get("aes")); err != nil {
		return nil, err
	}
	if s.requestKey = s.publishKey; acceptance.Has("session") {
		s.version = 3
		s.requestKey, err = m.Encryption.decryptSecret(m.Keys.private, acceptance.Get("session"))
	}
	return s, err
}

func refusal(answer *value.Dict) error {
	switch ret := answer.Get("ret"); {
	case value.Truth(answer.Get("cluster_retry")):
		return errors.New("the master's cluster is not ready")
	case ret == true:
		return ErrPending
	case ret == false:
		return ErrRejected
	case ret == "full":
		return ErrFull
	case ret == "bad enc algo", ret == "bad sig algo":
		return errors.New("the master does not take this encryption_algorithm or signing_algorithm")
	}
	return errors.New("the master did not understand the sign-in; see its log")
}

// unsignedRefusal explains a reply that anyone may have sent.
func unsignedRefusal(reply any) error {
	envelope, _ := reply.(*value.Dict)
	answer, _ := envelope.Get("load").(*value.Dict)
	if answer.Has("aes") {
		return untrusted("it does not sign its replies, as Salt has since 3004.1")
	}
	return refusal(answer)
}
