package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
	cron "github.com/netresearch/go-cron"
)

// timing says when an entry is due, before its splay.
type timing struct {
	// text is equal for equal timings.
	text string
	// An entry runs either at an interval, or by calendars.
	interval  time.Duration
	calendars []calendar
	// punctual is set if a run that is long overdue must be left out.
	punctual bool
}

// calendar returns the first of its moments after a given one, by the clocks of
// that moment's location. It returns the zero time if there is none.
type calendar func(after time.Time) time.Time

// next is like a [calendar]. Intervals are counted from origin.
func (t timing) next(origin, after time.Time) (first time.Time) {
	if t.interval > 0 {
		return origin.Add(max(after.Sub(origin), 0).Truncate(t.interval) + t.interval)
	}
	for _, next := range t.calendars {
		if at := next(after); !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// splay is a range of whole seconds by which each run is delayed.
type splay struct{ start, end int }

func (s splay) draw() time.Duration {
	return time.Duration(s.start+rand.N(s.end-s.start+1)) * time.Second
}

// parseCron reads five fields, or a name such as @daily.
func parseCron(text string) (calendar, error) {
	if text = strings.TrimSpace(text); strings.Contains(text, "TZ=") {
		return nil, errors.New("it cannot name a time zone; set TZ for the whole process")
	}
	const syntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DomL | cron.DowNth | cron.DowOrDom
	parsed, err := cron.MustNewParser(syntax).Parse(text)
	if err != nil {
		return nil, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("for an interval, use seconds, minutes, hours or days")
	}
	if spec.Next(time.Now()).IsZero() {
		return nil, errors.New("that day never comes")
	}
	const hoursOfDay = 1<<24 - 1
	if bits.OnesCount64(spec.Hour&hoursOfDay) == 24 {
		return spec.Next, nil // it keeps its pace through a change of the clocks
	}
	return func(after time.Time) time.Time {
		for face := spec.Next(clockFace(after)); !face.IsZero(); face = spec.Next(face) {
			if at := firstShowing(face, after.Location()); at.After(after) {
				return at
			}
		}
		return time.Time{}
	}, nil
}

// parseWhen reads a time of day, which may follow a weekday or a date.
func parseWhen(text string) (calendar, error) {
	words := strings.Fields(strings.ToUpper(text))
	weekday := "*"
	for day := time.Sunday; day <= time.Saturday && len(words) > 1; day++ {
		if name := strings.ToUpper(day.String()); words[0] == name || words[0] == name[:3] {
			weekday, words = name[:3], words[1:]
			break
		}
	}
	text = strings.Join(words, " ")
	for _, clock := range []string{"15:04", "15:04:05", "3:04PM", "3:04 PM", "3PM", "3 PM"} {
		if face, err := time.Parse(clock, text); err == nil && face.Second() == 0 {
			return parseCron(fmt.Sprintf("%d %d * * %s", face.Minute(), face.Hour(), weekday))
		}
		for _, date := range []string{"2006-01-02 ", "2006-01-02T"} {
			if face, err := time.Parse(date+clock, text); err == nil && weekday == "*" {
				return onlyAt(face), nil
			}
		}
	}
	return nil, errors.New("write it as '5:00pm', 'Monday 17:00' or '2030-01-31 17:00'")
}

// parseOnce reads a date and time in a format of strptime's.
func parseOnce(text, format string) (calendar, error) {
	face, err := strftime.Parse(format, text)
	if err != nil || strings.Contains(strings.ToLower(format), "%z") {
		return nil, fmt.Errorf("it must be a local time in the format '%s'", format)
	}
	return onlyAt(face), nil
}

func onlyAt(face time.Time) calendar {
	return func(after time.Time) time.Time {
		if at := firstShowing(face, after.Location()); at.After(after) {
			return at
		}
		return time.Time{}
	}
}

// clockFace returns what a local clock shows at t, as a time in UTC, where each
// reading comes exactly once.
func clockFace(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing returns when a zone's clocks first show face, or jump over it.
func firstShowing(face time.Time, zone *time.Location) time.Time {
	underOffsetOf := func(day time.Time) time.Time {
		_, offset := day.In(zone).Zone()
		return face.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	byOld, byNew := underOffsetOf(face.AddDate(0, 0, -1)), underOffsetOf(face.AddDate(0, 0, 1))
	switch {
	case clockFace(byOld).Equal(face):
		return byOld
	case clockFace(byNew).Equal(face):
		return byNew
	}
	jump, _ := byOld.ZoneBounds()
	return jump
}
