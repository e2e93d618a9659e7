package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/salt/data"
	"goproxy/internal/suggest"
	"goproxy/value"
)

// maxSeconds bounds an interval and a splay: ten years.
const maxSeconds = 10 * 366 * 24 * 60 * 60

// entry is one scheduled job.
type entry struct {
	name       string
	function   string
	args       value.Args
	returners  []string
	timing     timing
	splay      splay
	maxRunning int
	runOnStart bool
	enabled    bool
	// returned is set if results go to a master, and cached if it is to keep them.
	returned, cached bool
	// work is equal for entries that one job can serve.
	work string
}

var (
	knownKeys = []string{
		"function", "func", "fun", "args", "job_args", "kwargs", "job_kwargs", "returner",
		"seconds", "minutes", "hours", "days", "cron", "when", "once", "once_fmt", "splay",
		"enabled", "dry_run", "run_on_start", "maxrunning", "return_job",
		"name", "description", "metadata", "jid_include", "persist", // these change nothing
	}
	// refusedKeys are Salt's. Ignoring one would run a job when, or send its result where, it must not.
	refusedKeys = []string{
		"range", "skip_during_range", "run_after_skip_range", "skip_function", "skip_explicit", "run_explicit",
		"until", "after", "return_config", "return_kwargs",
	}
	errUnsupported = errors.New("goproxy does not support this, and so runs nothing that it applies to")
)

// parseEntry reads one entry, which has the whole schedule's splay unless it gives its own.
func parseEntry(name string, v any, fallback splay) (*entry, error) {
	dict, ok := v.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("must be a mapping, not %s%s", data.Describe(v), suggest.Question(name, []string{"enabled", "splay"}))
	}
	f := &fields{dict: dict}
	f.checkKeys()
	e := &entry{
		name:       name,
		function:   f.text(f.oneOf("function", "func", "fun")),
		args:       value.Args{Positional: f.list(f.oneOf("args", "job_args")), Keywords: f.keywords(f.oneOf("kwargs", "job_kwargs"))},
		returners:  f.texts("returner"),
		timing:     f.timing(),
		splay:      f.splay(fallback),
		maxRunning: f.number("maxrunning", 1, 1),
		runOnStart: f.flag("run_on_start", false),
		enabled:    f.flag("enabled", true) && !f.flag("dry_run", false),
	}
	returnJob, given := dict.Lookup("return_job")
	e.returned, e.cached = !given || value.Truth(returnJob), returnJob != "nocache"
	if e.function == "" {
		f.fail("function", errors.New("is missing"))
	}
	e.work = value.Repr(value.Tuple{name, e.function, value.Tuple(e.args.Positional), e.args.Keywords, value.ListOf(e.returners), e.returned, e.cached})
	return e, f.err
}

// fields reads typed values from a mapping, and remembers the first fault.
type fields struct {
	dict *value.Dict
	err  error
}

func (f *fields) fail(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (f *fields) wrongType(key, want string) {
	f.fail(key, fmt.Errorf("must be %s, not %s", want, data.Describe(f.dict.Get(key))))
}

func (f *fields) checkKeys() {
	for key := range f.dict.All() {
		switch key := value.Str(key); {
		case slices.Contains(refusedKeys, key):
			f.fail(key, errUnsupported)
		case !slices.Contains(knownKeys, key):
			f.fail(key, fmt.Errorf("there is no such key%s", suggest.Question(key, slices.Concat(knownKeys, refusedKeys))))
		}
	}
}

// oneOf returns whichever of some keys is given, or else the first.
func (f *fields) oneOf(keys ...string) (given string) {
	for _, key := range keys {
		if f.dict.Has(key) {
			if given != "" {
				f.fail(key, fmt.Errorf("cannot be given together with %s", given))
			}
			given = key
		}
	}
	return cmp.Or(given, keys[0])
}

func (f *fields) text(key string) string {
	text, ok := f.dict.Get(key).(string)
	if !ok && f.dict.Has(key) {
		f.wrongType(key, "text, in quotes")
	}
	return text
}

// texts reads a list of texts, or a single one.
func (f *fields) texts(key string) (texts []string) {
	items, isList := value.Items(f.dict.Get(key))
	if !isList && f.dict.Get(key) != nil {
		return []string{f.text(key)}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			f.fail(key, fmt.Errorf("each item must be text, in quotes, not %s", data.Describe(item)))
		}
		texts = append(texts, text)
	}
	return texts
}

func (f *fields) list(key string) []any {
	items, ok := value.Items(f.dict.Get(key))
	if !ok && f.dict.Get(key) != nil {
		f.wrongType(key, "a list")
	}
	return items
}

func (f *fields) keywords(key string) *value.Dict {
	dict, ok := f.dict.Get(key).(*value.Dict)
	if !ok && f.dict.Get(key) != nil {
		f.wrongType(key, "a mapping")
	}
	keywords := &value.Dict{}
	for name, v := range dict.All() {
		keywords.Set(value.Str(name), v)
	}
	return keywords
}

func (f *fields) flag(key string, fallback bool) bool {
	v, given := f.dict.Lookup(key)
	if !given {
		return fallback
	}
	if _, ok := v.(bool); !ok && v != 0 && v != 1 {
		f.wrongType(key, "true or false, without quotes")
	}
	return value.Truth(v)
}

func (f *fields) number(key string, least, fallback int) int {
	if !f.dict.Has(key) {
		return fallback
	}
	n, err := strconv.Atoi(strings.TrimSpace(value.Str(f.dict.Get(key))))
	if err != nil || n < least || n > maxSeconds {
		f.fail(key, fmt.Errorf("must be a whole number from %d to %d", least, maxSeconds))
		return fallback
	}
	return n
}

func (f *fields) splay(fallback splay) splay {
	v, given := f.dict.Lookup("splay")
	bounds, isRange := v.(*value.Dict)
	switch {
	case !given:
		return fallback
	case !value.Truth(v):
		return splay{}
	case !isRange:
		return splay{start: 1, end: f.number("splay", 1, 1)}
	case bounds.Len() != 2 || !bounds.Has("start") || !bounds.Has("end"):
		f.fail("splay", errors.New("must be a number of seconds, or have just start and end"))
	}
	inner := &fields{dict: bounds}
	start := inner.number("start", 0, 0)
	end := inner.number("end", start, start)
	f.fail("splay", inner.err)
	return splay{start: start, end: end}
}

func (f *fields) timing() timing {
	seconds := int64(f.number("days", 0, 0))*24 + int64(f.number("hours", 0, 0))
	seconds = (seconds*60+int64(f.number("minutes", 0, 0)))*60 + int64(f.number("seconds", 0, 0))
	key := f.oneOf("cron", "when", "once")
	switch {
	case f.dict.Has(key) && seconds > 0:
		f.fail(key, errors.New("cannot be given together with an interval"))
	case f.dict.Has(key):
		return f.calendars(key)
	case seconds == 0 || seconds > maxSeconds:
		f.err = cmp.Or(f.err, errors.New("needs cron, when, once, or an interval from a second to ten years in seconds, minutes, hours or days"))
	}
	return timing{text: strconv.FormatInt(seconds, 10), interval: time.Duration(seconds) * time.Second}
}

func (f *fields) calendars(key string) timing {
	format, parse := f.text("once_fmt"), parseCron
	switch key {
	case "when":
		parse = parseWhen
	case "once":
		parse = func(text string) (calendar, error) { return parseOnce(text, cmp.Or(format, "%Y-%m-%dT%H:%M:%S")) }
	}
	texts := f.texts(key)
	if len(texts) == 0 {
		f.fail(key, errors.New("is empty"))
	}
	t := timing{text: fmt.Sprintf("%s %q %s", key, texts, format), punctual: key != "cron"}
	for _, text := range texts {
		next, err := parse(text)
		if err != nil {
			f.fail(key, fmt.Errorf("%q: %w", text, err))
		}
		t.calendars = append(t.calendars, next)
	}
	return t
}
