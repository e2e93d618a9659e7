package query

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"goproxy/internal/backup"
)

// Blame is [Reader.Blame].
func (r Records) Blame(ctx context.Context, q Blame) (Blamed, error) {
	pattern, err := regexp.Compile(q.Pattern)
	if err != nil {
		return Blamed{}, err
	}
	h, at, err := r.open(q.Device, q.Version)
	if err != nil {
		return Blamed{}, err
	}
	var (
		config backup.Config
		lines  outline
		since  []int // for each line, the index of the version that brought it
	)
	for i := range at + 1 {
		if config, err = configAt(h, i, false); err != nil || ctx.Err() != nil {
			return Blamed{}, cmp.Or(err, context.Cause(ctx))
		}
		next := parse(config.Text)
		origins := twins(lines, next)
		for j, twin := range origins {
			if origins[j] = i; twin >= 0 {
				origins[j] = since[twin]
			}
		}
		lines, since = next, origins
	}
	blamed, show := Blamed{Device: q.Device, Version: h.Versions[at], Lines: []BlamedLine{}}, shown(config)
	for j, isWanted := range narrow(lines, show, q.Section, pattern) {
		if isWanted {
			blamed.Lines = append(blamed.Lines, BlamedLine{Line: lines[j].number, Text: show(lines[j]), Version: h.Versions[since[j]], OrEarlier: followsGap(h, since[j])})
		}
	}
	return blamed, nil
}

// narrow tells which lines are in the section and match the pattern, or are the parents of such. It goes by the masked text.
func narrow(lines outline, show func(line) string, section string, pattern *regexp.Regexp) []bool {
	name := func(text string) string { return strings.Join(strings.Fields(strings.TrimRight(text, " {;")), " ") }
	wanted, sectionEnd := make([]bool, len(lines)), 0
	for i, l := range lines {
		if i >= sectionEnd && (section == "" || name(show(l)) == name(section)) {
			sectionEnd = l.end
		}
		if i < sectionEnd && pattern.MatchString(show(l)) {
			for j := i; j >= 0; j = lines[j].parent {
				wanted[j] = true
			}
		}
	}
	return wanted
}
