package wire

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"strconv"
	"strings"

	"goproxy/value"
)

// Subscription receives what a master publishes. What was published while there
// was none is lost.
type Subscription struct {
	conn *Conn
}

// Subscribe connects to a master's publish port. Over ZeroMQ one subscription
// hears every job. Over TCP it may hear only those for the session's minion.
func Subscribe(ctx context.Context, transport Transport, host string, s *Session) (*Subscription, error) {
	conn, err := dial(ctx, transport, net.JoinHostPort(host, strconv.Itoa(s.PublishPort)), subscribeSocket)
	if err != nil {
		return nil, err
	}
	if transport == TCP {
		if err := conn.within(ctx, func() error { return s.introduce(conn) }); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return &Subscription{conn}, nil
}

func (s *Session) introduce(conn *Conn) error {
	packed, err := Pack(value.NewDict("id", s.minion.ID, "tok", s.minion.Keys.token))
	if err != nil {
		return err
	}
	return conn.write(value.NewDict("enc", "aes", "version", s.version, "load", value.Bytes(s.publishKey.seal(packed))))
}

// Close ends the subscription.
func (s *Subscription) Close() error { return s.conn.Close() }

// Publish is a message from the publish port, which anyone may have sent.
type Publish struct {
	sealed, signature []byte
	signing           Hash
}

// Next waits for a message. After an error the subscription must be closed.
func (s *Subscription) Next(ctx context.Context) (Publish, error) {
	var message any
	err := s.conn.within(ctx, func() (err error) {
		message, err = s.conn.read()
		return err
	})
	if packed := Raw(message); packed != nil { // over TCP, since Salt 3007
		message, _ = Unpack(packed) // what is not a map is not signed either
	}
	envelope, _ := message.(*value.Dict)
	signing := Hash(strings.TrimPrefix(string(Raw(envelope.Get("sig_algo"))), signingPrefix))
	return Publish{sealed: Raw(envelope.Get("load")), signature: Raw(envelope.Get("sig")), signing: signing}, err
}

// Digest is the same for all copies of one publish.
func (p Publish) Digest() [sha256.Size]byte { return sha256.Sum256(p.sealed) }

// ErrUnsigned means that a publish has no signature, so that any minion may have sent it.
var ErrUnsigned = errors.New("it is not signed; if the master has 'sign_pub_messages: False', set the same here")

// Verify returns an error unless the session's master has signed a publish.
func (s *Session) Verify(p Publish) error {
	switch {
	case p.signature == nil:
		return ErrUnsigned
	case !p.signing.verifies(s.master, p.sealed, p.signature):
		return errors.New("its signature is not the master's")
	}
	return nil
}

// Open returns the load of a publish, or [ErrStale] if it was sealed with another key.
func (s *Session) Open(p Publish) (*value.Dict, error) {
	packed, err := s.publishKey.open(p.sealed, "")
	if err != nil {
		return nil, err
	}
	return unpackDict(packed)
}
