package junos

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/internal/terminal"
)

const (
	baseNamespace  = "urn:ietf:params:xml:ns:netconf:base:1.0"
	junosNamespace = "http://xml.juniper.net/junos/21.4R0/junos"
	chunkedFraming = "urn:ietf:params:netconf:base:1.1"
)

// serveNETCONF runs a session until the client closes it. After an error the connection must end.
func (s *Switch) serveNETCONF(user string, channel io.ReadWriter) error {
	s.lock()
	client := s.newSession(user, "netconf")
	s.mu.Unlock()
	defer func() {
		s.lock()
		defer s.mu.Unlock()
		client.leave()
	}()
	messages := &stream{in: bufio.NewReader(channel), out: channel}
	if err := client.greet(messages); err != nil {
		return err
	}
	for {
		rpc, err := receiveElement(messages)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := client.exchange(messages, rpc); err != nil || rpc.has("close-session") {
			return err
		}
	}
}

// receiveElement reads broken XML as an element with no name, which the switch answers with a syntax error.
func receiveElement(messages *stream) (*element, error) {
	message, err := messages.read()
	root := new(element)
	if xml.Unmarshal(bytes.TrimSpace(message), root) != nil {
		root = new(element)
	}
	return root, err
}

func (s *session) greet(messages *stream) error {
	var capabilities []string
	for _, name := range []string{
		"urn:ietf:params:netconf:base:1.0", chunkedFraming,
		"urn:ietf:params:netconf:capability:candidate:1.0",
		"urn:ietf:params:netconf:capability:confirmed-commit:1.0",
		"urn:ietf:params:netconf:capability:validate:1.0",
		"http://xml.juniper.net/netconf/junos/1.0",
	} {
		capabilities = append(capabilities, leaf("capability", name))
	}
	const preamble = "<!-- No zombies were killed during the creation of this user interface -->\n"
	hello := wrap(`hello xmlns="`+baseNamespace+`"`, wrap("capabilities", capabilities...), leaf("session-id", strconv.Itoa(s.pid)))
	if err := messages.write(preamble + hello); err != nil {
		return err
	}
	theirs, err := receiveElement(messages)
	if err != nil {
		return err
	}
	if theirs.name() != "hello" || !theirs.has("capabilities") {
		return terminal.ErrCut
	}
	messages.chunked = slices.ContainsFunc(theirs.find("capabilities").Children, func(c *element) bool { return c.value() == chunkedFraming })
	return nil
}

// exchange answers one RPC, or fails as the injected fault says.
func (s *session) exchange(messages *stream, rpc *element) error {
	if !s.reachable() {
		return terminal.ErrCut
	}
	injected := s.Receive(describe(rpc)...)
	time.Sleep(s.options.Latency)
	var answer string
	if injected.Runs() {
		answer = s.answer(rpc)
	}
	opening := fmt.Sprintf(`rpc-reply xmlns="%s" xmlns:junos="%s"`, baseNamespace, junosNamespace)
	if id := rpc.attr("message-id"); id != "" {
		opening += ` message-id="` + escaper.Replace(id) + `"`
	}
	switch injected.Kind {
	case fault.None:
		return messages.write(wrap(opening, answer))
	case fault.Garble:
		return messages.write("<" + opening + ">\n<commit-res")
	case fault.Hang:
		_, _ = io.Copy(io.Discard, messages.in)
	case fault.Drop, fault.HTTPStatus:
	}
	return terminal.ErrCut
}

// describe gives an RPC as a fault injector sees it.
func describe(rpc *element) []string {
	if len(rpc.Children) == 0 {
		return []string{""}
	}
	call := rpc.Children[0]
	title, text := call.name(), call.value()
	for _, attr := range call.Attrs {
		if attr.Name.Local != "xmlns" && attr.Name.Space != "xmlns" {
			title += " " + attr.Name.Local + "=" + attr.Value
		}
	}
	for _, argument := range call.Children {
		title, text = title+" "+argument.name(), text+"\n"+argument.value()
	}
	return append([]string{title}, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })...)
}
