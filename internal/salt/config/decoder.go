package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

// decoder reads typed values from a document, and remembers the first fault.
// A key that is missing or null has its default.
type decoder struct {
	doc document
	// merged, if it is set, is the configuration whose keys doc holds, from many files.
	merged *Config
	err    error
}

func (d *decoder) failf(path []any, format string, args ...any) {
	switch {
	case d.err != nil:
	case d.merged != nil:
		d.err = &Error{d.merged.PositionOf(path...), fmt.Errorf(format, args...)}
	default:
		d.err = &Error{d.doc.position(path...), fmt.Errorf(format, args...)}
	}
}

func (d *decoder) wrongType(v any, want string, path ...any) {
	d.failf(path, "%s must be %s, not %s", strings.Join(value.Strs(path), ":"), want, data.Describe(v))
}

func (d *decoder) flag(key string, fallback bool) bool {
	switch v := d.doc.Get(key).(type) {
	case nil:
	case bool:
		return v
	default:
		if v == 0 || v == 1 {
			return v == 1
		}
		d.wrongType(v, "true or false, without quotes", key)
	}
	return fallback
}

func (d *decoder) text(key, fallback string) string {
	v := d.doc.Get(key)
	if v == nil || v == "" {
		return fallback
	}
	return d.scalar(v, key)
}

// scalar returns a name or a path, which YAML may have read as an integer.
func (d *decoder) scalar(v any, path ...any) string {
	switch v.(type) {
	case string, int:
		if v != "" {
			return value.Str(v)
		}
	case float64, bool:
		d.wrongType(v, "text, in quotes", path...)
		return ""
	}
	d.wrongType(v, "text", path...)
	return ""
}

// texts reads a list of scalars, or a single one.
func (d *decoder) texts(v any, path ...any) []string {
	switch v := v.(type) {
	case nil:
		return nil
	case *value.Dict:
		d.wrongType(v, "a list", path...)
		return nil
	case *value.List:
		texts := make([]string, len(v.Items))
		for i, item := range v.Items {
			texts[i] = d.scalar(item, append(slices.Clip(path), i)...)
		}
		return texts
	}
	return []string{d.scalar(v, path...)}
}

// list is [decoder.texts] for a top-level key.
func (d *decoder) list(key string) []string { return d.texts(d.doc.Get(key), key) }

// items returns the items of a list, or a single value as the only one.
func (d *decoder) items(key string) []any {
	if v := d.doc.Get(key); v != nil {
		return value.OneOrMany(v)
	}
	return nil
}

func (d *decoder) mapping(key string) *value.Dict {
	switch v := d.doc.Get(key).(type) {
	case nil:
	case *value.Dict:
		return v
	default:
		d.wrongType(v, "a mapping", key)
	}
	return &value.Dict{}
}

// duration reads a number of units that is not negative.
func (d *decoder) duration(key string, unit, fallback time.Duration) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	text := value.Str(d.doc.Get(key))
	if _, isFraction := d.doc.Get(key).(float64); !isFraction {
		text = d.text(key, "")
	}
	if text == "" {
		return fallback
	}
	count, err := strconv.ParseFloat(text, 64)
	if inRange := count >= 0 && count <= float64(century/unit); err != nil || !inRange {
		d.failf([]any{key}, "%s must be a number from 0 up, not %q", key, text)
	}
	return time.Duration(count * float64(unit))
}

// wait reads a number of seconds that has a limit, for a reason.
func (d *decoder) wait(key string, fallback, longest time.Duration, reason string) time.Duration {
	wait := d.duration(key, time.Second, fallback)
	if wait > longest {
		d.failf([]any{key}, "%s must be at most %.0f, since %s", key, longest.Seconds(), reason)
	}
	return wait
}

// count reads a whole number from 1 up.
func (d *decoder) count(key string, fallback int) int { return d.countFrom(1, key, fallback) }

func (d *decoder) countFrom(least int, key string, fallback int) int {
	text := d.text(key, strconv.Itoa(fallback))
	count, err := strconv.Atoi(text)
	if err != nil || count < least {
		d.failf([]any{key}, "%s must be a whole number from %d up, not %q", key, least, text)
	}
	return count
}

// choice reads one of some words, of which the first is the default.
func (d *decoder) choice(key string, words ...string) string {
	word := d.text(key, words[0])
	if !slices.Contains(words, word) {
		d.failf([]any{key}, "%s must be %s, not %q", key, strings.Join(words, " or "), word)
	}
	return word
}
