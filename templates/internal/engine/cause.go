package engine

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"goproxy/value"
)

// cause is why a text differs from its spelt twin: one misread value, or some of those that went into an operation.
type cause struct {
	misread *Misread
	among   []*cause
	printed map[string]*Misread // of all the misread values, once a guess has needed them
}

func causeOf(edits []edit) *cause {
	c := &cause{}
	for _, e := range edits {
		if e.cause != nil {
			c.among = append(c.among, e.cause)
		}
	}
	return c
}

// misreads returns each of the values once.
func (c *cause) misreads() (all []*Misread) {
	seen := map[*cause]bool{c: true}
	for queue := []*cause{c}; len(queue) > 0; queue = queue[1:] {
		if queue[0].misread != nil {
			all = append(all, queue[0].misread)
		}
		for _, next := range queue[0].among {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return all
}

// blame returns the value whose spelling a twin shows. If several were spelt alike, its Where names a few.
func (c *cause) blame(twin string) *Misread {
	const mostPlaces = 3
	all := c.misreads()
	shown := func(m *Misread) int {
		if strings.Contains(twin, m.Written) {
			return len(m.Written)
		}
		return 0
	}
	blamed := *slices.MaxFunc(all, func(a, b *Misread) int { return cmp.Compare(shown(a), shown(b)) })
	var places []string
	for _, m := range all {
		if m.Written == blamed.Written && len(places) < mostPlaces && !slices.Contains(places, m.Where) {
			places = append(places, m.Where)
		}
	}
	blamed.Where = strings.Join(places, " or ")
	return &blamed
}

// spell returns the edits that make a text its spelt twin.
func (c *cause) spell(text, twin string) []edit {
	edits := editsBetween(text, twin)
	for i := range edits {
		edits[i].cause = c
	}
	return edits
}

// guess makes a twin by the digits alone, where the operation could not. It is the text itself if that shows no misread value.
func (c *cause) guess(text string) (twin string) {
	if len(c.among) == 0 {
		return text
	}
	if c.printed == nil {
		c.printed = map[string]*Misread{}
		for _, m := range c.misreads() {
			c.printed[value.Str(m.Value)] = m
		}
	}
	numbers := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) && r != '.' })
	for _, printed := range append(numbers, text) {
		if m := c.printed[printed]; m != nil && printed != "" && !strings.Contains(text, m.Written) {
			return strings.Replace(text, printed, m.Written, 1)
		}
	}
	return text
}
