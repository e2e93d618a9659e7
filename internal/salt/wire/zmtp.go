package wire

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"

	"goproxy/value"
)

// zmtp is ZeroMQ's wire protocol, 3.0 with the NULL mechanism. The Go library for
// it answers no heartbeat, so that masters cut it off, and bounds no frame.
type zmtp struct {
	in   *bufio.Reader
	out  io.Writer
	kind socketKind
	// last is the digest of the last message that came under a topic.
	last [sha256.Size]byte
}

type socketKind string

const (
	requestSocket   socketKind = "REQ"
	subscribeSocket socketKind = "SUB"
)

// The flags of a frame.
const (
	moreFlag = 1 << iota
	longFlag
	commandFlag
)

var errNotZeroMQ = errors.New("this is not a Salt master with 'transport: zeromq'")

func (z *zmtp) greet() error {
	greeting := [64]byte{0: 0xFF, 9: 0x7F, 10: 3}
	copy(greeting[12:], "NULL")
	if _, err := z.out.Write(greeting[:]); err != nil {
		return err
	}
	var theirs [64]byte
	if _, err := io.ReadFull(z.in, theirs[:]); err != nil {
		return err
	}
	if theirs[0] != 0xFF || theirs[9] != 0x7F || theirs[10] < 3 || !bytes.Equal(theirs[12:32], greeting[12:32]) {
		return errNotZeroMQ
	}
	ready := binary.BigEndian.AppendUint32([]byte("\x05READY\x0bSocket-Type"), uint32(len(z.kind)))
	if _, err := z.out.Write(appendFrame(nil, commandFlag, append(ready, z.kind...))); err != nil {
		return err
	}
	flags, body, err := z.readFrame()
	switch {
	case err != nil:
		return err
	case flags&commandFlag == 0 || !bytes.HasPrefix(body, []byte("\x05READY")):
		return errNotZeroMQ
	case z.kind == subscribeSocket:
		const everyTopic = "\x01"
		_, err = z.out.Write(appendFrame(nil, 0, []byte(everyTopic)))
	}
	return err
}

func appendFrame(to []byte, flags byte, body []byte) []byte {
	if len(body) <= 0xFF {
		return append(append(to, flags, byte(len(body))), body...)
	}
	return append(binary.BigEndian.AppendUint64(append(to, flags|longFlag), uint64(len(body))), body...)
}

func (z *zmtp) readFrame() (flags byte, body []byte, err error) {
	if flags, err = z.in.ReadByte(); err != nil {
		return 0, nil, err
	}
	var size [8]byte
	digits := size[7:]
	if flags&longFlag != 0 {
		digits = size[:]
	}
	if _, err := io.ReadFull(z.in, digits); err != nil {
		return 0, nil, err
	}
	length := binary.BigEndian.Uint64(size[:])
	if length > MaxMessage {
		return 0, nil, errTooLarge()
	}
	body, err = readExactly(z.in, int(length))
	return flags, body, err
}

func (z *zmtp) write(message *value.Dict) error {
	packed, err := Pack(message)
	if err == nil {
		_, err = z.out.Write(appendFrame(appendFrame(nil, moreFlag, nil), 0, packed))
	}
	return err
}

// read returns the last frame of the next message. Those before it are only a
// delimiter or a topic. With zmq_filtering a master sends a copy under the topic
// of each target, and only the first is returned.
func (z *zmtp) read() (any, error) {
	const ping, pong, pingHeader = "\x04PING", "\x04PONG", len("\x04PING") + 2
	for hasTopic := false; ; {
		flags, body, err := z.readFrame()
		switch {
		case err != nil:
			return nil, err
		case flags&(commandFlag|moreFlag) == moreFlag:
			hasTopic = len(body) > 0
		case flags&commandFlag == 0:
			if !hasTopic || z.isNew(body) {
				return Unpack(body)
			}
			hasTopic = false
		case bytes.HasPrefix(body, []byte(ping)) && len(body) >= pingHeader:
			if _, err := z.out.Write(appendFrame(nil, commandFlag, append([]byte(pong), body[pingHeader:]...))); err != nil {
				return nil, err
			}
		}
	}
}

func (z *zmtp) isNew(body []byte) bool {
	previous := z.last
	z.last = sha256.Sum256(body)
	return z.last != previous
}
