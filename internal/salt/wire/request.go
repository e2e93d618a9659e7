package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/value"
)

// Request has the master run one of its commands for minions, such as
// "_file_list", and returns the reply. A master that fails replies "".
func (c *Conn) Request(ctx context.Context, s *Session, command string, load *value.Dict) (any, error) {
	reply, nonce, err := c.send(ctx, s, command, load)
	if err != nil {
		return nil, err
	}
	packed, err := s.requestKey.open(Raw(reply), nonce)
	if errors.Is(err, ErrStale) { // but the master has acted, which ErrStale would deny
		return nil, fmt.Errorf("the master's reply to %s cannot be decrypted", command)
	} else if err != nil {
		return nil, err
	}
	return Unpack(packed)
}

// Pillar is [Conn.Request] for "_pillar", whose reply only this minion can read.
func (c *Conn) Pillar(ctx context.Context, s *Session, load *value.Dict) (*value.Dict, error) {
	load = load.Copy()
	load.Set("ver", "2")
	reply, nonce, err := c.send(ctx, s, "_pillar", load)
	if err != nil {
		return nil, err
	}
	envelope, _ := reply.(*value.Dict)
	if !envelope.Has("key") {
		return nil, errors.New("the master sent no pillar; see its log")
	}
	key, err := s.minion.Encryption.decryptSecret(s.minion.Keys.private, envelope.Get("key"))
	if err != nil {
		return nil, err
	}
	packed, err := key.open(Raw(envelope.Get("pillar")), "")
	if err != nil {
		return nil, errUnreadable
	}
	signed, err := unpackDict(packed)
	if err != nil {
		return nil, err
	}
	if !s.minion.Signing.verifies(s.master, Raw(signed.Get("data")), Raw(signed.Get("sig"))) {
		return nil, untrusted("the pillar is not signed with its key")
	}
	data, err := unpackDict(Raw(signed.Get("data")))
	if err != nil {
		return nil, err
	}
	if data.Get("nonce") != nonce || !bytes.Equal(Raw(data.Get("key")), Raw(envelope.Get("key"))) {
		return nil, untrusted("the pillar was made for another request")
	}
	pillar, ok := data.Get("pillar").(*value.Dict)
	if !ok {
		return nil, errors.New("the master failed to compile pillar; see its log")
	}
	return pillar, nil
}

// send returns the reply to a request as it came, and the nonce that it must repeat.
func (c *Conn) send(ctx context.Context, s *Session, command string, load *value.Dict) (reply any, nonce string, err error) {
	nonce = newNonce()
	packed, err := s.packRequest(command, load, nonce)
	if err != nil {
		return nil, "", err
	}
	envelope := value.NewDict("enc", "aes", "version", s.version, "load", value.Bytes(s.requestKey.seal(packed)))
	if s.version >= 3 {
		m := s.minion
		envelope.Update(value.NewDict("id", m.ID, "enc_algo", m.Encryption.name(encryptionPrefix), "sig_algo", m.Signing.name(signingPrefix)))
	}
	if reply, err = c.exchange(ctx, envelope); err == nil && reply == "bad load" {
		err = ErrStale
	}
	return reply, nonce, err
}

func (s *Session) packRequest(command string, given *value.Dict, nonce string) ([]byte, error) {
	m, load := s.minion, given.Copy()
	load.Update(value.NewDict("cmd", command, "id", m.ID))
	if s.version >= 3 {
		load.Set("ts", int(time.Now().Unix()))
	}
	if m.SignsRequests && command == "_return" {
		signed, err := Pack(load)
		if err != nil {
			return nil, err
		}
		signature, err := m.Signing.sign(m.Keys.private, signed)
		if err != nil {
			return nil, err
		}
		load.Set("sig", value.Bytes(signature))
	}
	// An old master would put the token of a return on its event bus.
	if s.version >= 3 || slices.Contains([]string{"_master_tops", "_minion_event", "_mine", "_mine_get", "_mine_delete", "_mine_flush"}, command) {
		load.Set("tok", m.Keys.token)
	}
	load.Set("nonce", nonce)
	return Pack(load)
}
