package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"goproxy/internal/suggest"
	"goproxy/value"
)

// BackupKey holds the settings for the history of configs.
const BackupKey = "backup"

// Backup is what [BackupKey] says.
type Backup struct {
	// Keep is how long a version is kept once a newer one has replaced it. Zero is for ever.
	Keep time.Duration
	// Ignore matches the lines whose change alone makes no new version.
	Ignore []*regexp.Regexp
	// Interval is how often the daemon looks for outside changes, or 0 for never. IntervalIsSet is false for the default.
	Interval      time.Duration
	IntervalIsSet bool
	// Git is the mirror's settings as they are written, or nil. Whoever runs the mirror decodes them.
	Git *value.Dict
}

func (d *decoder) backup() (b Backup) {
	const day = 24 * time.Hour
	known, given := []string{"keep_days", "ignore", "interval_seconds", "git"}, d.mapping(BackupKey)
	for _, key := range value.Strs(given.Keys()) {
		if !slices.Contains(known, key) {
			d.failf([]any{BackupKey, key}, "%s has no setting '%s' (it has %s)%s", BackupKey, key, strings.Join(known, ", "), suggest.Question(key, known))
		}
	}
	within := func(key string, read func(inner *decoder, name string)) {
		name := BackupKey + ":" + key
		inner := &decoder{doc: document{Dict: value.NewDict(name, given.Get(key))}}
		if read(inner, name); inner.err != nil {
			d.failf([]any{BackupKey, key}, "%w", errors.Unwrap(inner.err))
		}
	}
	within("keep_days", func(d *decoder, name string) { b.Keep = d.duration(name, day, 400*day) })
	within("interval_seconds", func(d *decoder, name string) {
		b.Interval, b.IntervalIsSet = d.duration(name, time.Second, 45*time.Second), d.doc.Get(name) != nil
	})
	within("git", func(d *decoder, name string) {
		if d.doc.Get(name) != nil {
			b.Git = d.mapping(name)
		}
	})
	for i, text := range d.texts(given.Get("ignore"), BackupKey, "ignore") {
		pattern, err := regexp.Compile(text)
		switch {
		case err != nil:
			d.failf([]any{BackupKey, "ignore", i}, "%s:ignore: %w", BackupKey, err)
		case pattern.MatchString("") && pattern.MatchString("hostname x"):
			d.failf([]any{BackupKey, "ignore", i}, "%s:ignore: '%s' matches every line, so no change would be stored", BackupKey, text)
		default:
			b.Ignore = append(b.Ignore, pattern)
		}
	}
	return b
}
