package netconf

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type pipe struct{ net.Conn }

func (pipe) Probe() error { return nil }

const hello = `<!-- a comment --><hello><capabilities><capability>` + base + `</capability></capabilities><session-id>7</session-id></hello>`

// scripted opens a session with a server that answers each message in turn, and then says nothing.
func scripted(t *testing.T, timeout time.Duration, replies ...string) (*Session, error) {
	ours, theirs := net.Pipe()
	go func() {
		reader := bufio.NewReader(theirs)
		for _, reply := range replies {
			if _, err := readMessage(reader, dial.MaxReply); err == nil {
				_, _ = io.WriteString(theirs, reply+endOfMessage)
			}
		}
		_, _ = io.Copy(io.Discard, reader)
	}()
	t.Cleanup(func() { _ = theirs.Close() })
	return open(t.Context(), pipe{ours}, "device", timeout)
}

func TestReplies(t *testing.T) {
	const fault = `<rpc-error><error-severity>error</error-severity><error-message>bad` + "\n" + ` word</error-message>
		<error-info><bad-element>unt</bad-element></error-info></rpc-error>`
	for _, c := range []struct {
		reply, want string
		ends        bool
	}{
		{reply: `<?xml version="1.0" encoding="us-ascii"?><rpc-reply message-id="1"><output>a & b` + "\x07\xff</output></rpc-reply>"},
		{reply: `<rpc-reply><rpc-error><error-severity>warning</error-severity></rpc-error><ok/></rpc-reply>`},
		{reply: `<rpc-reply><commit-results><routing-engine>` + fault + `</commit-results></rpc-reply>`, want: `the device rejected "ask": bad word: 'unt'`},
		{reply: `<rpc-reply><xnm:error><message>not running</message></xnm:error></rpc-reply>`, want: `the device rejected "ask": not running`},
		{reply: `<rpc-reply message-id="2"><ok/></rpc-reply>`, want: "device: the reply is not to this request", ends: true},
		{reply: `<rpc-reply><ok/>`, want: "device: the reply is not well-formed XML", ends: true},
		{reply: strings.Repeat("<a>", 1000), want: "device: the reply is nested more than 200 deep", ends: true},
	} {
		s, err := scripted(t, time.Minute, hello, c.reply, "<rpc-reply/>")
		if err != nil || s.ID != "7" {
			t.Fatal(s, err)
		}
		got := ""
		if _, err := s.Call(t.Context(), Tag("ask")); err != nil {
			got = err.Error()
		}
		if _, err := s.Call(t.Context(), Tag("ask")); got != c.want || errors.Is(err, drivers.ErrNotSent) != c.ends {
			t.Errorf("%.60q gave %q, and then %v", c.reply, got, err)
		}
	}
}

func TestSilenceEndsTheSession(t *testing.T) {
	s, err := scripted(t, 10*time.Millisecond, hello)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Call(t.Context(), Tag("ask")); err == nil || err.Error() != "device: no answer within 10ms" || s.Wake(t.Context()) {
		t.Error(err)
	}
}

func TestAServerWithoutBase10IsRefused(t *testing.T) {
	if _, err := scripted(t, time.Minute, strings.Replace(hello, "1.0", "1.1", 1)); err == nil {
		t.Error("no error")
	}
}

func TestAReplyIsBounded(t *testing.T) {
	if _, err := readMessage(bufio.NewReader(strings.NewReader(strings.Repeat("a", 1<<16))), 1<<14); !errors.Is(err, dial.ErrTooLarge) {
		t.Error(err)
	}
}

func FuzzMessages(f *testing.F) {
	for _, seed := range []string{hello, `"/></rpc>]]>]]><commit/>&amp;`, "<a><rpc-error/></b>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if reply, err := Parse([]byte(text)); err == nil {
			_ = refusalIn(reply, Tag("ask"))
		}
		text = strings.ReplaceAll(strings.Map(legible, text), "\r", "")
		sent := Leaf("a", text).With("b", text).String() + endOfMessage
		message, err := readMessage(bufio.NewReader(iotest.OneByteReader(strings.NewReader(sent))), dial.MaxReply)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Parse(message); err != nil || got.Verbatim() != text || got.Attr("b") != text || got.Children != nil {
			t.Errorf("%q arrived as %+v, %v", text, got, err)
		}
	})
}
