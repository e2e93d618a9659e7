package eos

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/fault"
)

const maxRequestBytes = 32 << 20

// JSON-RPC's own error codes.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
)

type rpcRequest struct {
	Version string          `json:"jsonrpc"`
	Method  string          `json:"method"`
	ID      json.RawMessage `json:"id"`
	Params  struct {
		Version      json.RawMessage `json:"version"`
		Commands     []apiCommand    `json:"cmds"`
		Format       string          `json:"format"`
		AutoComplete bool            `json:"autoComplete"`
		StopOnError  *bool           `json:"stopOnError"`
	} `json:"params"`
}

type rpcResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  []object        `json:"result,omitzero"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int      `json:"code"`
	Message string   `json:"message"`
	Data    []object `json:"data,omitempty"`
}

// An apiCommand is a string, or an object that also carries input.
type apiCommand struct {
	Line  string  `json:"cmd"`
	Input *string `json:"input"`
}

func (c *apiCommand) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Line)
	}
	type fields apiCommand
	return json.Unmarshal(data, (*fields)(c))
}

// ServeHTTP serves eAPI: /command-api, /login and /logout.
// While the config cuts access, it drops every connection.
func (s *Switch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "Request Entity Too Large", http.StatusRequestEntityTooLarge)
		return
	}
	time.Sleep(s.options.Latency)
	if !s.servesAPI(r.TLS != nil) {
		fault.DropHTTP()
	}
	if r.Method == http.MethodHead && r.URL.Path == "/command-api" { // how ANTA checks its login
		s.authenticate(w, r)
		return
	}
	if r.Method != http.MethodPost {
		http.Error(w, "Not Allowed", http.StatusMethodNotAllowed)
		return
	}
	switch r.URL.Path {
	case "/command-api":
		s.serveCommands(w, r, body)
	case "/login":
		s.serveLogin(w, body)
	case "/logout":
		s.serveLogout(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Switch) serveCommands(w http.ResponseWriter, r *http.Request, body []byte) {
	request, malformed := parseRequest(body)
	lines := make([]string, len(request.Params.Commands))
	for i, command := range request.Params.Commands {
		lines[i] = command.Line
	}
	injected := s.Receive(lines...)
	response := rpcResponse{Version: "2.0", ID: request.ID, Error: malformed}
	if injected.Runs() {
		user, ok := s.authenticate(w, r)
		if !ok {
			return
		}
		if malformed == nil {
			response.Result, response.Error = s.runCommands(user, request)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if injected.Kind != fault.None {
		injected.FailHTTP(w, r, `{"jsonrpc": "2.0", "result": [{"outp`)
		return
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(response) // Only a client that has gone makes this fail.
}

func parseRequest(body []byte) (rpcRequest, *rpcError) {
	var request rpcRequest
	err := json.Unmarshal(body, &request)
	params := request.Params
	switch version := string(params.Version); {
	case err != nil && !json.Valid(body):
		return request, &rpcError{Code: codeParse, Message: "Parse error"}
	case request.Version != "2.0":
		return request, &rpcError{Code: codeInvalidRequest, Message: "Invalid request"}
	case request.Method != "runCmds":
		return request, &rpcError{Code: codeNoMethod, Message: "Method not found"}
	case err != nil || params.Commands == nil:
		return request, &rpcError{Code: codeInvalidParams, Message: "Invalid params: 'cmds' must be a list of commands"}
	case version != "1" && version != `"latest"`:
		return request, &rpcError{Code: codeInvalidParams, Message: `Invalid params: 'version' must be 1 or "latest"`}
	case params.Format != "" && params.Format != "json" && params.Format != "text":
		return request, &rpcError{Code: codeInvalidParams, Message: `Invalid params: 'format' must be "json" or "text"`}
	}
	return request, nil
}

// runCommands runs a request in a fresh CLI: no mode or privilege is left from an earlier one.
func (s *Switch) runCommands(user string, request rpcRequest) ([]object, *rpcError) {
	params := request.Params
	c := &cli{sw: s, user: user, autoComplete: params.AutoComplete, wantsModel: params.Format != "text"}
	results := make([]object, 0, len(params.Commands))
	var failure *rpcError
	for i, command := range params.Commands {
		r, err := c.runAuthorized(config.Command(command))
		if err == nil {
			results = append(results, r.result(c.wantsModel))
			continue
		}
		refused := asRefusal(err)
		results = append(results, refused.result(c.wantsModel))
		if failure == nil {
			message := fmt.Sprintf("CLI command %d of %d '%s' failed: %s", i+1, len(params.Commands), command.quoted(), refused.kind.summary)
			failure = &rpcError{Code: refused.kind.code, Message: message}
		}
		if params.StopOnError == nil || *params.StopOnError {
			break
		}
	}
	if failure != nil {
		failure.Data = results
		return nil, failure
	}
	return results, nil
}

// quoted is the command as an error repeats it: with its input, even if that is a password.
func (c *apiCommand) quoted() string {
	if c.Input == nil {
		return c.Line
	}
	return c.Line + " (input=" + strings.TrimSuffix(*c.Input, "\n") + ")"
}

func (r reply) result(asModel bool) object {
	result := r.model
	if !asModel {
		result = object{"output": r.printed()}
	} else if result == nil {
		result = object{}
	}
	if r.warnings != nil {
		result["warnings"] = r.warnings
	}
	if r.messages != nil && asModel {
		result["messages"] = r.messages
	}
	return result
}

func (r *refusal) result(asModel bool) object {
	result := object{"errors": []string{r.reason}}
	if !asModel {
		result["output"] = "% " + r.reason + "\n"
	}
	return result
}
