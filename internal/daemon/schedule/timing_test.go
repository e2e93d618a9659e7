package schedule

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"goproxy/value"
)

func TestCalendars(t *testing.T) {
	// In 2026 Berlin's clocks skip 02:00 to 03:00 on 29 March, and repeat that hour on 25 October.
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	for _, c := range []struct{ timing, from, want string }{
		{"cron: '30 2 * * *'", "03-28 00:00", "03-28 02:30+01, 03-29 03:00+02, 03-30 02:30+02"},
		{"cron: '0,30 2,3 * * *'", "03-29 00:00", "03-29 03:00+02, 03-29 03:30+02, 03-30 02:00+02"},
		{"cron: '30 2 * * *'", "10-25 00:00", "10-25 02:30+02, 10-26 02:30+01, 10-27 02:30+01"},
		{"cron: '30 * * * *'", "10-25 01:45", "10-25 02:30+02, 10-25 02:30+01, 10-25 03:30+01"},
		{"cron: '30 * * * *'", "03-29 01:00", "03-29 01:30+01, 03-29 03:30+02, 03-29 04:30+02"},
		{"cron: '0 0 10 * 7'", "06-01 00:00", "06-07 00:00+02, 06-10 00:00+02, 06-14 00:00+02"},
		{"cron: '0 0 L * *'", "01-01 00:00", "01-31 00:00+01, 02-28 00:00+01, 03-31 00:00+02"},
		{"cron: '@daily'", "03-28 12:00", "03-29 00:00+01, 03-30 00:00+02, 03-31 00:00+02"},
		{"when: 5:00pm", "06-01 17:00", "06-02 17:00+02, 06-03 17:00+02, 06-04 17:00+02"},
		{"when: [Tuesday 3am, '2026-06-03 18:15']", "06-01 00:00", "06-02 03:00+02, 06-03 18:15+02, 06-09 03:00+02"},
		{"once: '2026-10-25T02:30:00'", "06-01 00:00", "10-25 02:30+02"},
		{"{once: 2.6.2026, once_fmt: '%d.%m.%Y'}", "06-01 00:00", "06-02 00:00+02"},
		{"once: '2026-01-01T00:00:00'", "06-01 00:00", ""},
	} {
		parsed, err := value.ParseYAML(c.timing)
		must(t, err)
		f := &fields{dict: parsed.(*value.Dict)}
		timing := f.timing()
		must(t, f.err)
		at, err := time.ParseInLocation("2006-01-02 15:04", "2026-"+c.from, berlin)
		must(t, err)
		var times []string
		for range 3 {
			if at = timing.next(time.Time{}, at); at.IsZero() {
				break
			}
			times = append(times, at.Format("01-02 15:04-07"))
		}
		if got := strings.Join(times, ", "); got != c.want {
			t.Errorf("%s from %s:\n got %s\nwant %s", c.timing, c.from, got, c.want)
		}
	}
}

func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"cron: '*/5 1-3 L * mon#2'", "when: [Mon 5pm]", "once: '2030-01-01T00:00:00'", "days: 1, splay: {start: 1, end: 2}"} {
		f.Add("{function: f, " + seed + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := value.ParseYAML(text)
		if e, err := parseEntry("j", parsed, splay{}); err == nil {
			from := time.Now()
			if at := e.timing.next(from, from); !at.IsZero() && !at.Add(e.splay.draw()).After(from) {
				t.Errorf("after %v it is due at %v", from, at)
			}
		}
	})
}
