package ciscoshow

import (
	"time"

	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

const (
	day  = 24 * 60 * 60
	year = 365 * day
)

var (
	clock       = lazy.Regexp(`^(\d{1,6}):(\d\d):(\d\d)$`)
	amount      = lazy.Regexp(`(\d{1,9}) ?([ywdhms])`)
	unitSeconds = map[string]float64{"y": year, "w": 7 * day, "d": day, "h": 60 * 60, "m": 60, "s": 1}
)

// Seconds reads a span such as "06:06:06", "5d08h" or "2 weeks, 1 day", or returns -1.
func Seconds(text string) (seconds float64) {
	if hms := clock().FindStringSubmatch(text); hms != nil {
		text = hms[1] + "h" + hms[2] + "m" + hms[3] + "s"
	}
	amounts := amount().FindAllStringSubmatch(text, -1)
	if amounts == nil {
		return -1
	}
	for _, a := range amounts {
		seconds += parse.FloatOr(a[1], 0) * unitSeconds[a[2]]
	}
	return seconds
}

// Uptime is [Seconds] as a duration. One that no device can have reached is unknown too.
func Uptime(text string) time.Duration {
	seconds := Seconds(text)
	if seconds > 200*year {
		seconds = -1
	}
	return time.Duration(seconds) * time.Second
}
