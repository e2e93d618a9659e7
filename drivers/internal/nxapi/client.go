// Package nxapi runs commands on an NX-OS switch over NX-API's JSON-RPC.
//
// Each request gets a command line of its own, which takes config lines and exec
// commands alike. Errors follow the contract of package drivers, with one
// exception: a release that ignores "stop-on-error" carries on after a refusal.
package nxapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/httpclient"
	"goproxy/drivers/internal/options"
)

var errGarbled = errors.New("the reply is not a valid NX-API answer to the request")

// Options lists the optional_args that a [Client] honours.
func Options() []string { return append(httpclient.Options(), "transport", "nxos_protocol") }

// Client is a kept-alive connection to one switch. It is safe for concurrent use.
type Client struct{ *httpclient.Client }

// New checks a login and returns a client that dials on first use.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	opts := options.Of(login)
	web, err := httpclient.New(login, jumps, httpclient.Service{
		Name: "NX-API", Path: "/ins", ContentType: "application/json-rpc", RefusesWith500: true, Cookie: "nxapi_auth",
		Transport: opts.Text("transport", opts.Text("nxos_protocol", "https")),
	})
	return &Client{web}, cmp.Or(opts.Err(), err)
}

type call struct {
	Version  string     `json:"jsonrpc"`
	Method   string     `json:"method"`
	Params   parameters `json:"params"`
	ID       int        `json:"id"`
	Rollback string     `json:"rollback,omitempty"`
}

type parameters struct {
	Command string `json:"cmd"`
	Version int    `json:"version"`
}

// Run runs exec commands in one request, and returns the output of each: its text,
// or its JSON. Beside a [*drivers.Rejection] it returns those of the commands before.
func (c *Client) Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error) {
	return c.send(ctx, commands, encoding, "")
}

func (c *Client) send(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding, onError string) ([]string, error) {
	method := "cli"
	if encoding == drivers.Text {
		method = "cli_ascii"
	}
	calls := make([]call, len(commands))
	for i, command := range commands {
		calls[i] = call{Version: "2.0", Method: method, Params: parameters{cisco.NXOS().Whole(command), 1}, ID: i + 1, Rollback: onError}
	}
	return drivers.Tapped(ctx, commands, encoding, func() ([]string, error) {
		return c.Exchange(ctx, calls, func(reply []byte) ([]string, error) { return read(reply, commands, encoding) })
	})
}

type answer struct {
	ID     int             `json:"id"`
	Result json.RawMessage `json:"result"` // null for a command that prints nothing
	Error  *failure        `json:"error"`
}

type failure struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    struct {
		Text string `json:"msg"`
	} `json:"data"`
}

// read takes a reply apart. One command gets an object back, and several an array.
func read(reply []byte, commands []drivers.Command, encoding drivers.Encoding) (outputs []string, _ error) {
	if reply = bytes.TrimSpace(reply); bytes.HasPrefix(reply, []byte("{")) {
		reply = fmt.Appendf(nil, "[%s]", reply)
	}
	var answers []answer
	if json.Unmarshal(reply, &answers) != nil || len(answers) > len(commands) {
		return nil, errGarbled
	}
	for i, a := range answers {
		switch {
		case a.Error != nil && a.ID == 0:
			return nil, fmt.Errorf("NX-API failed with JSON-RPC error %d", a.Error.Code)
		case a.ID != i+1:
			return nil, errGarbled
		case a.Error != nil:
			return outputs, a.Error.of(commands[i])
		}
		output, err := a.output(encoding, commands[i].Line != 0)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	if len(outputs) < len(commands) {
		return nil, errGarbled
	}
	return outputs, nil
}

// output gives that of a config line as text, wherever the switch has put it.
func (a answer) output(encoding drivers.Encoding, isConfig bool) (string, error) {
	var result struct {
		Body json.RawMessage `json:"body"`
		Text string          `json:"msg"`
	}
	switch {
	case json.Unmarshal(a.Result, &result) != nil:
		return "", errGarbled
	case isConfig:
		var body string
		_ = json.Unmarshal(result.Body, &body) // a model is no message
		return cmp.Or(result.Text, body), nil
	case encoding == drivers.Text:
		return result.Text, nil
	}
	return cmp.Or(string(result.Body), "null"), nil
}

func (f *failure) of(command drivers.Command) error {
	const internalError = -32603
	reason := cmp.Or(f.Data.Text, f.Message)
	if command.Line == 0 { // an exec command, such as a rollback
		reason = cisco.NXOS().Redact(reason)
	}
	reason = strings.TrimPrefix(strings.Join(strings.Fields(reason), " "), "% ")
	if f.Code == internalError { // such as a time-out, after which the command may still run
		return fmt.Errorf("NX-API failed: %s", reason)
	}
	return &drivers.Rejection{Command: drivers.Command{Text: command.Text, Line: command.Line}, Reason: reason}
}
