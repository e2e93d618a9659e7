package net

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"goproxy/value"
)

// timeArg is a time that a user gave, either from now or on the clock. The zero
// value is none.
type timeArg struct {
	in time.Duration
	at time.Time
}

// maxDelay is how far ahead a moment may be.
const maxDelay = 366 * 24 * time.Hour

func (m timeArg) isSet() bool { return m.in != 0 || !m.at.IsZero() }

// from returns how long after start the moment is.
func (m timeArg) from(start time.Time) time.Duration {
	if m.in != 0 {
		return m.in
	}
	return m.at.Sub(start)
}

// readTimeArg reads the arguments VERB_in and VERB_at. As in Salt, the first wins.
func readTimeArg(verb string, get func(name string) any, now time.Time) (m timeArg, err error) {
	name := verb + "_in"
	if v := get(name); value.Truth(v) {
		m.in, err = parseDelay(v)
	} else if name = verb + "_at"; value.Truth(get(name)) {
		m.at, err = parseTime(get(name), now)
	} else {
		return timeArg{}, nil
	}
	if delay := m.from(now); err == nil && (delay <= 0 || delay > maxDelay) {
		err = errors.New("it must lie in the future, by at most a year")
	}
	if err != nil {
		return timeArg{}, fmt.Errorf("%s cannot be %s: %w", name, value.Repr(get(name)), err)
	}
	return m, nil
}

// parseDelay takes Salt's spellings, in which a bare number is minutes, and seconds too.
func parseDelay(v any) (time.Duration, error) {
	text := strings.ToLower(strings.ReplaceAll(value.Str(v), " ", ""))
	text = strings.Replace(text, ":", "h", 1)
	if last := len(text) - 1; last >= 0 && '0' <= text[last] && text[last] <= '9' {
		text += "m"
	}
	delay, err := time.ParseDuration(text)
	if err != nil || delay > 0 && delay < time.Second {
		return 0, errors.New("write it as 5 (minutes), 90s, 30m, 2h or 1h30m")
	}
	return delay, nil
}

// parseTime takes Salt's spellings of the next time that the local clock shows,
// a Unix time, and an ISO date and time.
func parseTime(v any, now time.Time) (time.Time, error) {
	const earliestUnix = 1e9
	switch seconds := v.(type) {
	case int:
		return parseTime(float64(seconds), now)
	case float64:
		if seconds < earliestUnix {
			// 1320 may be 13:20, or what YAML makes of 22:00.
			return time.Time{}, errors.New("YAML reads an unquoted time as a number; quote it, as in '13:20', or write 13h20")
		}
		return time.Unix(int64(min(seconds, 1e12)), 0), nil
	}
	text := strings.ToUpper(strings.TrimSpace(value.Str(v)))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{"1504", "15H04", "15:04", "3PM", "3 PM", "3:04PM", "3:04 PM"} {
		clock, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		year, month, day := now.Date()
		t := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if !t.After(now) {
			t = t.AddDate(0, 0, 1)
		}
		return t, nil
	}
	return time.Time{}, errors.New("write it as 1am, 1:20pm, 13h20, '13:20' or 2030-01-31T13:20:00Z")
}
