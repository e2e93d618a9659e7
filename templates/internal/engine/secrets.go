package engine

import (
	"fmt"
	"strings"

	"goproxy/internal/redact"
	"goproxy/value"
)

// This file is how a render tells the job's masker what becomes of secrets. None of it changes a value.

// Derived reports that a filter, method, operator or function has made result from operand and args.
// It may panic with a [*value.LimitError].
func (r *Request) Derived(result, operand any, args value.Args) {
	if !r.call.Set(result, operand, args) {
		return
	}
	r.Secrets.Derive(&r.call)
	if r.Inputs.mayBeShared() {
		if r.Inputs.secrets.Add(&r.call); r.Inputs.secrets.IsFull() {
			r.Inputs.Particular()
		}
	}
}

// called is [Request.Derived] for a Salt function. One that looks something up, or that
// returns a list or several lines of words, has rather used the secret than transformed it.
func (r *Request) called(name string, args value.Args, result any) {
	text, _ := result.(string)
	_, isList := value.Items(result)
	isDocument := strings.Contains(strings.TrimSpace(text), "\n") && strings.Contains(text, " ")
	if !isList && !isDocument && !strings.HasSuffix(name, ".get") && !strings.HasSuffix(name, ".fetch") && !strings.HasSuffix(name, ".filter_by") {
		r.Derived(result, nil, args)
	}
}

// Joined reports that a value, which prints as text, stands at an offset in a longer text.
// It spares the commonest operation the search that [Request.Derived] makes.
func (r *Request) Joined(v any, text, joined string, offset int) {
	if r.Secrets.IsWeak(v, text) {
		r.Inputs.Particular()
		r.Secrets.AddJoined(joined, offset, text)
	}
}

// Printed reports that a value is about to be printed as text, after some output.
func (r *Request) Printed(v any, text string, before fmt.Stringer) {
	if r.Secrets.IsWeak(v, text) {
		r.Inputs.Particular()
		r.Secrets.AddPrinted(before.String(), text)
	}
}

// Imported reports the secrets in YAML or JSON that the template has read.
func (r *Request) Imported(secrets []redact.Secret) {
	for _, secret := range secrets {
		r.Secrets.AddSecret(secret)
	}
	if len(secrets) > 0 && r.Inputs.mayBeShared() {
		r.Inputs.secrets.AddSecrets(secrets)
	}
}

// Replay tells the masker of a job that shares the render's output what the render would have.
// The same text may be a secret for one device only, so the render's own masker cannot say.
func (in *Inputs) Replay(masker *redact.Masker) (err error) {
	defer value.Recover(&err)
	masker.Replay(&in.secrets)
	return nil
}
