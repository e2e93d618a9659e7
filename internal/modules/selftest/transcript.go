package selftest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

// TranscriptVersion is that of the format of a [Transcript].
const TranscriptVersion = 1

// Transcript is a selftest's table, and all that it said to the device. It is the file of `goproxy selftest --report`.
type Transcript struct {
	Version   int        `json:"version"`
	Driver    string     `json:"driver"`
	Transport string     `json:"transport"`
	Options   Options    `json:"options"`
	Rows      []Row      `json:"checks"`
	Exchanges []Exchange `json:"exchanges"`
}

// Exchange is one request, in which a repeated command stands once, and what came of it.
type Exchange struct {
	Request []string `json:"request"`
	Outputs []string `json:"outputs,omitempty"`
	// Error is the device's reason if Rejected is set, and otherwise goproxy's message.
	Error string `json:"error,omitempty"`
	// Rejected is the command that the device refused, and Line its line in a config text.
	Rejected string `json:"rejected,omitempty"`
	Line     int    `json:"line,omitempty"`
	NotSent  bool   `json:"not_sent,omitempty"`
}

// record is a [drivers.Tap].
func (t *Transcript) record(request []string, send func() ([]string, error)) ([]string, error) {
	outputs, err := send()
	exchange := Exchange{Request: slices.Compact(slices.Clone(request)), Outputs: slices.Clone(outputs), NotSent: errors.Is(err, drivers.ErrNotSent)}
	if rejection, ok := errors.AsType[*drivers.Rejection](err); ok {
		exchange.Error, exchange.Rejected, exchange.Line = rejection.Reason, rejection.Command.Text, rejection.Command.Line
	} else if err != nil {
		exchange.Error = err.Error()
	}
	t.Exchanges = append(t.Exchanges, exchange)
	return outputs, err
}

// configDigest matches EOS's hash of its config. It looks like a secret, and a replay needs it.
var configDigest = lazy.Regexp(`^\s*\{\s*"digest":\s*"[0-9a-f]+"\s*\}\s*$`)

// mask first has find see all that the device printed, since an early request may hold a secret that only a later config gives away.
func (t *Transcript) mask(find func(config string), mask func(string) string) {
	var texts []*string
	for i := range t.Exchanges {
		e := &t.Exchanges[i]
		find(strings.Join(e.Request, "\n"))
		texts = append(texts, &e.Error, &e.Rejected)
		for i := range e.Request {
			texts = append(texts, &e.Request[i])
		}
		for i := range e.Outputs {
			if strings.Contains(e.Outputs[i], "</rpc-reply>") { // XML may escape the quotes around a secret
				e.Outputs[i] = strings.NewReplacer("&quot;", `"`, "&#34;", `"`).Replace(e.Outputs[i])
			}
			if !configDigest().MatchString(e.Outputs[i]) {
				find(e.Outputs[i])
			}
			texts = append(texts, &e.Outputs[i])
		}
	}
	for i := range t.Rows {
		texts = append(texts, &t.Rows[i].Detail)
	}
	for _, text := range texts {
		*text = mask(*text)
	}
}

func (t *Transcript) String() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(t) // it holds only text and numbers
	return text.String()
}
