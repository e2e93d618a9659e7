package net

import (
	"strings"
	"testing"
	"time"

	"goproxy/value"
)

// readRevert reads the given arguments at half past twelve, two hours east of Greenwich.
func readRevert(args ...any) (time.Duration, error) {
	now := time.Date(2030, time.January, 31, 12, 30, 0, 0, time.FixedZone("east", 2*60*60))
	given := value.NewDict(args...)
	m, err := readTimeArg("revert", func(name string) any { return given.Get(name) }, now)
	if !m.isSet() {
		return 0, err
	}
	return m.from(now), err
}

func TestMomentSpellings(t *testing.T) {
	for name, spellings := range map[string]map[string][]any{
		"revert_in": {
			"0s":      {nil, "", 0, false},
			"1s":      {"1s"},
			"1m30s":   {"90s", "1m30s", 1.5},
			"5m0s":    {5, "5", "5m", "5M", " 5 m "},
			"2h0m0s":  {"2h", "2H", 120},
			"1h30m0s": {"1h30m", "1h30", "1h 30m", "1:30", 90},
		},
		"revert_at": {
			"0s":       {nil, ""},
			"30m0s":    {"1pm", "1PM", "1 pm", "1300"},
			"50m0s":    {"13:20", "1320", "13h20", "1:20pm", "1:20 PM", " 13:20 ", "2030-01-31T11:20:00Z", "2030-01-31T13:20:00", "2030-01-31 13:20:00", "2030-01-31 13:20", 1896088800, 1896088800.0},
			"11h30m0s": {"12am", "00:00"},
			"12h30m0s": {"1am", "1:00", "0100", "1h00"},
			"23h30m0s": {"12pm"},
			"24h0m0s":  {"12:30"},
		},
	} {
		for want, written := range spellings {
			for _, v := range written {
				if got, err := readRevert(name, v); err != nil || got.String() != want {
					t.Errorf("%s: %#v is in %s, %v; want %s", name, v, got, err, want)
				}
			}
		}
	}
}

func TestBadMoments(t *testing.T) {
	for _, c := range []struct {
		name, want string
		written    []any
	}{
		{"revert_in", "write it as 5 (minutes)", []any{"soon", "5d", "500ms", "1:2:3", true, " ", "9999999999h"}},
		{"revert_in", "in the future, by at most a year", []any{-5, "0", "0s", "9000h"}},
		{"revert_at", "write it as 1am", []any{"noon", "25:00", "13pm", "12:60", true}},
		{"revert_at", "quote it", []any{1320, 13.2}},
		{"revert_at", "in the future, by at most a year", []any{"2030-01-31 12:30", "2029-12-31T00:00:00Z", "2032-01-01 00:00", 1e300}},
	} {
		for _, v := range c.written {
			if _, err := readRevert(c.name, v); err == nil || !strings.HasPrefix(err.Error(), c.name+" cannot be ") || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %#v: got %v, want %q", c.name, v, err, c.want)
			}
		}
	}
}

func TestDelayWinsOverTime(t *testing.T) {
	if got, err := readRevert("revert_at", "1pm", "revert_in", 5); err != nil || got != 5*time.Minute {
		t.Errorf("got %s, %v", got, err)
	}
}
