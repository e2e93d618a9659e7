package mastertest

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"goproxy/internal/salt/wire"
	"goproxy/value"
)

// The flags of a ZMTP frame.
const (
	more = 1 << iota
	long
	command
)

// peer is one connection. A write that fails shows in the next read.
type peer struct {
	socket net.Conn
	in     *bufio.Reader
	isTCP  bool
	head   any // of the last request over TCP

	// The master's mutex guards these.
	subscribed bool
	id         string // of a subscriber over TCP
}

func newPeer(socket net.Conn, transport wire.Transport) *peer {
	return &peer{socket: socket, in: bufio.NewReader(socket), isTCP: transport == wire.TCP}
}

func (p *peer) close() { _ = p.socket.Close() }

func (p *peer) write(data string) { _, _ = io.WriteString(p.socket, data) }

// greet reports whether the other end is a ZeroMQ socket of the kind that goes with ours.
func (p *peer) greet(ours, theirs string) bool {
	if p.isTCP {
		return true
	}
	ready := func(kind string) string {
		return "\x05READY\x0bSocket-Type" + string(binary.BigEndian.AppendUint32(nil, uint32(len(kind)))) + kind
	}
	p.write("\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x01NULL" + strings.Repeat("\x00", 48) + frame(command, ready(ours)))
	var greeting [64]byte
	if _, err := io.ReadFull(p.in, greeting[:]); err != nil || greeting[0] != 0xFF {
		return false
	}
	flags, body, ok := p.readFrame()
	return ok && flags == command && strings.HasPrefix(body, ready(theirs))
}

func frame(flags byte, body string) string {
	if len(body) < 256 {
		return string([]byte{flags, byte(len(body))}) + body
	}
	return string(binary.BigEndian.AppendUint64([]byte{flags | long}, uint64(len(body)))) + body
}

func (p *peer) readFrame() (flags byte, body string, ok bool) {
	flags, _ = p.in.ReadByte() // A read that fails also fails the next.
	var size [8]byte
	digits := size[7:]
	if flags&long != 0 {
		digits = size[:]
	}
	var text strings.Builder
	_, sizeErr := io.ReadFull(p.in, digits)
	_, err := io.CopyN(&text, p.in, int64(binary.BigEndian.Uint64(size[:])))
	return flags &^ long, text.String(), sizeErr == nil && err == nil
}

// receive returns the next envelope, or nil at the end.
func (p *peer) receive() *value.Dict {
	if p.isTCP {
		raw, _ := msgpack.NewDecoder(p.in).DecodeRaw()
		message := unpack(raw)
		p.head = message.Get("head")
		return dictOf(message.Get("body"))
	}
	if flags, delimiter, ok := p.readFrame(); !ok || flags != more || delimiter != "" {
		return nil
	}
	_, body, _ := p.readFrame()
	return unpack([]byte(body))
}

func (p *peer) reply(body any) {
	if p.isTCP {
		p.write(string(pack(value.NewDict("head", p.head, "body", body))))
	} else {
		p.write(frame(more, "") + frame(0, string(pack(body))))
	}
}

// publish packs twice over TCP if the master is recent.
func (p *peer) publish(envelope *value.Dict, isRecent bool) {
	var body any = envelope
	if isRecent {
		body = value.Bytes(pack(envelope))
	}
	if p.isTCP {
		p.write(string(pack(value.NewDict("head", &value.Dict{}, "body", body))))
	} else {
		p.write(frame(0, string(pack(envelope))))
	}
}
