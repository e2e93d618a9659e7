package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"goproxy/value"
)

var (
	greeting  = "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)
	handshake = greeting + "\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03PUB"
)

func reading(input string) *bufio.Reader { return bufio.NewReader(strings.NewReader(input)) }

func TestSubscriberAnswersHeartbeatsAndSkipsTopics(t *testing.T) {
	var sent bytes.Buffer
	long := strings.Repeat("x", 256)
	z := &zmtp{kind: subscribeSocket, out: &sent, in: reading(handshake +
		"\x04\x09\x04PING\x00\x64ab" + "\x01\x09broadcast\x00\x01\x07" + "\x02\x00\x00\x00\x00\x00\x00\x01\x03\xda\x01\x00" + long)}
	must(t, z.greet())
	for _, want := range []any{7, long} {
		got, err := z.read()
		must(t, err)
		check(t, "message", got, want)
	}
	check(t, "sent", sent.String(), greeting+"\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03SUB"+"\x00\x01\x01"+"\x04\x07\x04PONGab")
}

func TestCopiesForOtherTopicsAreDropped(t *testing.T) {
	z := &zmtp{in: reading("\x01\x01a\x00\x01\x07" + "\x01\x01b\x00\x01\x07" + "\x01\x01a\x00\x01\x08" + "\x00\x01\x08")}
	for _, want := range []any{7, 8, 8} { // the last has no topic, so it is a replay for the caller to refuse
		got, err := z.read()
		must(t, err)
		check(t, "message", got, want)
	}
}

func TestRequestsAreFramed(t *testing.T) {
	var sent bytes.Buffer
	must(t, (&zmtp{out: &sent}).write(value.NewDict("a", 1)))
	check(t, "ZeroMQ", sent.String(), "\x01\x00\x00\x04\x81\xa1a\x01")
	sent.Reset()
	must(t, (&stream{out: &sent}).write(value.NewDict("a", 1)))
	check(t, "TCP", sent.String(), "\x82\xa4head\x81\xa3mid\x01\xa4body\x81\xa1a\x01")
}

func TestStreamReadsOneMessageAtATime(t *testing.T) {
	s := &stream{in: reading("\x82\xa4head\x80\xa4body\x01" + "\x81\xa4body\x02")}
	for _, want := range []any{1, 2} {
		got, err := s.read()
		must(t, err)
		check(t, "message", got, want)
	}
}

func TestAnotherKindOfServerIsNamed(t *testing.T) {
	for _, input := range []string{strings.Repeat("HTTP", 16), strings.Replace(handshake, "NULL\x00", "CURVE", 1), greeting + "\x04\x06\x05ERROR"} {
		checkError(t, input, (&zmtp{in: reading(input), out: io.Discard}).greet(), "'transport: zeromq'")
	}
	_, err := (&stream{in: reading(handshake)}).read()
	checkError(t, "ZeroMQ for TCP", err, "'transport: tcp'")
}

func TestAnnouncedSizesTakeNoMemory(t *testing.T) {
	for input, want := range map[string]string{
		"\x02\xff\xff\xff\xff\xff\xff\xff\xff": "the size of a message",
		"\x02\x00\x00\x00\x00\x04\x00\x00\x01": "the size of a message",
		"\x02\x00\x00\x00\x00\x04\x00\x00\x00": "EOF",
	} {
		checkMemory(t, nil, func() {
			_, err := (&zmtp{in: reading(input)}).read()
			checkError(t, want, err, want)
		})
	}
}

func TestASilentPeerIsLeftWhenTheContextEnds(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	why := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		_, _ = theirs.Read(make([]byte, 100))
		cancel(why)
	}()
	conn := &Conn{socket: ours, framing: &stream{in: bufio.NewReader(ours), out: ours}}
	if _, err := conn.exchange(ctx, &value.Dict{}); !errors.Is(err, why) {
		t.Errorf("got %v, want %v", err, why)
	}
}

// readAll reads until the error that every finite input must end in.
func readAll(t *testing.T, f framing, input []byte) {
	t.Helper()
	for range len(input) + 1 {
		if _, err := f.read(); err != nil {
			return
		}
	}
	t.Error("there are more messages than bytes")
}

func FuzzZMTP(f *testing.F) {
	f.Add([]byte("\x04\x06\x05READY\x04\x07\x04PING\x00\x01\x01\x00\x00\x01\x80"))
	f.Add([]byte("\x04\x06\x05READY\x02\x00\x00\x00\x00\x03\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, input []byte) {
		checkMemory(t, input, func() {
			if z := (&zmtp{in: reading(greeting + string(input)), out: io.Discard, kind: subscribeSocket}); z.greet() == nil {
				readAll(t, z, input)
			}
		})
	})
}

func FuzzStream(f *testing.F) {
	f.Add([]byte("\x82\xa4head\x81\xa3mid\x01\xa4body\x81\xa1a\x01\x81\xa4body\xc0"))
	f.Add([]byte("\x81\xa4body\xdb\x03\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, input []byte) {
		checkMemory(t, input, func() { readAll(t, &stream{in: reading(string(input))}, input) })
	})
}
