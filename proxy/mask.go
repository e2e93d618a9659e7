package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

// minPassword is the length from which a login's password is masked wherever it
// stands. Masking a shorter one, such as "admin", would give it away.
const minPassword = 8

// Conceal has a text masked wherever the job's output repeats it. Templates and
// functions go on seeing it as it is.
func (j *Job) Conceal(secret string) {
	j.masker.Add(secret)
	if j.concealed != nil {
		j.concealed(secret)
	}
}

// ConcealIn has the secrets in some config text, or a diff, masked wherever the
// job's output repeats their lines.
func (j *Job) ConcealIn(config string) { j.masker.AddConfig(config) }

// MaskSuspect masks a scalar that is one of the secrets in the configs that the job
// has been told of, or whose path of keys sounds like that of a secret.
func (j *Job) MaskSuspect(path string, scalar any) any { return j.maskArgument(path, scalar) }

// Log writes a message to the process's log, masked.
func (j *Job) Log(ctx context.Context, level slog.Level, message string) {
	if slog.Default().Enabled(ctx, level) {
		slog.Log(ctx, level, j.masker.Mask(message), "device", j.ID(), "jid", j.jid)
	}
}

func (j *Job) concealLogin(l login) {
	passwords := []string{l.Password}
	for _, option := range l.driver.SecretOptions {
		if text := firstText(l.Options, option); strings.HasSuffix(option, "_url") {
			passwords = append(passwords, urlPasswords(text)...)
		} else {
			passwords = append(passwords, text)
		}
	}
	for _, password := range passwords {
		if len(password) >= minPassword && password != l.Username {
			j.Conceal(password)
		}
	}
}

// urlPasswords returns a URL's password as written and as sent. It does not
// parse the URL, which may be malformed.
func urlPasswords(text string) []string {
	rest := text
	if _, after, hasScheme := strings.Cut(text, "://"); hasScheme {
		rest = after
	}
	_, written, _ := strings.Cut(rest[:max(strings.LastIndexByte(rest, '@'), 0)], ":")
	sent, _ := url.PathUnescape(written)
	return []string{written, sent}
}

// mask returns a result as it is shown to whoever asked for it.
func (j *Job) mask(result Result) Result {
	masked := j.maskMessages(result)
	if j.Table().functions[result.Function].Masked {
		masked = j.maskValue(masked, textsOnly(func(_, text string) string { return j.masker.Mask(text) }))
	}
	return masked
}

// maskAll returns a result as it may be stored. Since nobody knows who will read
// it, whatever looks like a secret is masked, in the arguments too.
func (j *Job) maskAll(result Result) Result {
	args := j.maskValue(Result{Value: value.NewList(value.Tuple(result.Args.Positional), result.Args.Keywords)}, j.maskArgument)
	result.Args = value.Args{}
	if both, ok := args.Value.(*value.List); ok {
		positional, _ := value.Items(both.Items[0])
		result.Args = value.Args{Positional: positional, Keywords: both.Items[1].(*value.Dict)}
	}
	if j.Table().functions[result.Function].Masked {
		return j.mask(result)
	}
	if j.Table().functions[result.Function].confidential && result.HasValue() {
		result.Value = "(not kept, since it may hold secrets)"
	}
	return j.maskValue(j.maskMessages(result), textsOnly(j.maskSuspect))
}

// maskSuspect masks a text that may be a secret, or config with some in it.
func (j *Job) maskSuspect(path, text string) string {
	if text != "" && (isSecretKey(path) || j.masker.HasFound(text)) {
		return j.masker.Tag(text)
	}
	j.masker.AddConfig(text)
	return j.masker.Mask(text)
}

var wordPattern = lazy.Regexp(`\S+`)

// maskArgument goes further than [Job.maskSuspect], since an argument may be a
// part of a config line, such as a pattern, or a secret that YAML read as a number.
func (j *Job) maskArgument(path string, argument any) any {
	switch argument.(type) {
	case string, int, float64:
	default:
		return argument
	}
	text := value.Str(argument)
	_, afterName, _ := strings.Cut(text, "=") // KEY=VALUE of several lines arrives as one text
	j.masker.AddConfig(afterName)
	masked := wordPattern().ReplaceAllStringFunc(j.maskSuspect(path, text), func(w string) string {
		if j.masker.HasFound(w) {
			return j.masker.Tag(w)
		}
		return w
	})
	if masked == text {
		return argument
	}
	return masked
}

// textsOnly makes a mask for [Job.maskValue] that leaves numbers and the like alone.
func textsOnly(mask func(path, text string) string) func(string, any) any {
	return func(path string, v any) any {
		if text, ok := v.(string); ok {
			return mask(path, text)
		}
		return v
	}
}

func isSecretKey(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"pass", "secret", "token", "key", "hash", "community", "communities", "credential"},
		func(word string) bool { return strings.Contains(key, word) })
}

func (j *Job) maskMessages(result Result) Result {
	result.Diff, result.Notes = j.masker.Mask(result.Diff), slices.Clone(result.Notes)
	for i, note := range result.Notes {
		result.Notes[i] = j.masker.Mask(note)
	}
	if result.Err != nil {
		if message := j.masker.Mask(result.Err.Error()); message != result.Err.Error() {
			result.Err = &maskedError{message: message, cause: result.Err}
		}
	}
	return result
}

// maskedError answers [errors.Is] for its cause, but does not hand it out.
type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }

func (e *maskedError) Is(target error) bool { return errors.Is(e.cause, target) }

// maskValue passes every scalar in a result's value through mask, with the path of
// keys that leads to it. Keys go through with no path: a device's JSON has config lines for keys.
func (j *Job) maskValue(result Result, mask func(path string, scalar any) any) Result {
	if !result.HasValue() {
		return result
	}
	data, err := result.Data()
	if err != nil && !errors.Is(err, ErrFailed) {
		result.Value, result.Err = nil, err
		return result
	}
	var walk func(path string, v any) any
	walk = func(path string, v any) any {
		switch v := v.(type) {
		case *value.List:
			for i, item := range v.Items {
				v.Items[i] = walk(path, item)
			}
			return v
		case *value.Dict:
			masked := &value.Dict{}
			for key, item := range v.All() {
				name, _ := key.(string)
				masked.Set(mask("", key), walk(path+":"+name, item))
			}
			return masked
		}
		return mask(path, v)
	}
	result.Value = walk("", data)
	return result
}
