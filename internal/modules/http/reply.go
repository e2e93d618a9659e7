package http

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"goproxy/internal/webclient"
	"goproxy/value"
)

// statusNoReply is the status that Tornado gives a request that timed out.
const statusNoReply = 599

// send gives Salt's result. As there, a failed exchange is a result with an "error" key.
func (q query) send(client *http.Client, request *http.Request) (any, error) {
	response, err := client.Do(request)
	var data []byte
	if err == nil {
		defer response.Body.Close()
		data, err = q.read(response)
	}
	if _, tooLarge := errors.AsType[*value.LimitError](err); tooLarge {
		return nil, err
	}
	if cause := request.Context().Err(); cause != nil {
		return nil, cause
	}
	if err != nil {
		return q.failure(err), nil
	}
	body, err := q.text(data, response.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	code := response.StatusCode
	problem := fmt.Sprintf("HTTP %d: %s", code, strings.TrimSpace(strings.TrimLeft(response.Status, "0123456789")))
	switch {
	case q.likeRequests() && code >= http.StatusBadRequest:
		return value.NewDict("status", code, "error", problem), nil
	case !q.likeRequests() && code >= http.StatusMultipleChoices && q.Bool("raise_error"):
		return value.NewDict("status", code, "error", problem, "body", body), nil
	}
	return q.result(response, body)
}

func (q query) read(response *http.Response) ([]byte, error) {
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" && response.Body != http.NoBody {
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = unpacked
	}
	limit := q.maxBody()
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if len(data) > limit {
		return nil, &value.LimitError{Limit: "size in bytes of a reply", Max: limit}
	}
	return data, err
}

func (q query) failure(err error) *value.Dict {
	timeout, ok := errors.AsType[net.Error](err)
	timedOut := ok && timeout.Timeout()
	message := webclient.WithoutURL(err).Error()
	if strings.Contains(message, "Location header") {
		message = "the reply redirects to a malformed URL" // which Go's message quotes
	}
	switch {
	case q.likeRequests():
		return value.NewDict("status", nil, "error", message)
	case timedOut:
		return value.NewDict("status", statusNoReply, "error", "HTTP 599: Timeout")
	case q.Bool("status"):
		return value.NewDict("status", 0, "error", message)
	}
	return value.NewDict("error", message)
}

// text decodes a body by the charset of a text/ type, and otherwise as UTF-8 if that is asked for.
func (q query) text(data []byte, contentType string) (any, error) {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	charset := strings.ToLower(parameters["charset"])
	switch declared := strings.HasPrefix(kind, "text/") && charset != ""; {
	case declared && slices.Contains([]string{"iso-8859-1", "latin-1", "latin1"}, charset):
		return charmap.ISO8859_1.NewDecoder().String(string(data))
	case declared && charset == "windows-1252":
		return charmap.Windows1252.NewDecoder().String(string(data))
	case declared && !slices.Contains([]string{"utf-8", "utf8", "ascii", "us-ascii"}, charset):
		return nil, fmt.Errorf("the reply's charset %.40q is not supported", charset)
	case !declared && !q.Bool("decode_body"):
		return value.Bytes(data), nil
	case !utf8.Valid(data):
		return nil, errors.New("the reply is not UTF-8; decode_body=False gives its bytes")
	}
	return string(data), nil
}

func (q query) result(response *http.Response, body any) (any, error) {
	result := value.NewDict("body", body)
	if q.Bool("status") {
		result.Set("status", response.StatusCode)
	}
	if q.Bool("headers") {
		headers := &value.Dict{}
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		result.Set("headers", headers)
	}
	format := q.format(response.Header.Get("Content-Type"))
	if format != "" && format != "plain" {
		parse, ok := map[string]func(string) (any, error){"json": value.ParseJSON, "yaml": value.ParseYAML, "xml": parseXML}[format]
		if !ok {
			result.Set("error", "Invalid decode_type specified. Valid decode types are: ('json', 'xml', 'yaml', 'plain')")
			return result, nil
		}
		text, _ := body.(string)
		if data, ok := body.(value.Bytes); ok {
			text = string(data)
		}
		decoded, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("cannot read the reply as %s: %w", strings.ToUpper(format), err)
		}
		result.Set("dict", decoded)
	}
	if q.Bool("text") || format == "plain" {
		result.Set("text", body)
	}
	return result, nil
}

// format returns how to decode the reply, or "" if that was not asked for.
func (q query) format(contentType string) string {
	switch {
	case !q.Bool("decode"):
		return ""
	case q.Text("decode_type") != "auto":
		return value.Str(q.Get("decode_type"))
	case contentType == "":
		return "json"
	}
	for _, format := range []string{"xml", "json", "yaml"} {
		if strings.Contains(contentType, format) {
			return format
		}
	}
	return "plain"
}
