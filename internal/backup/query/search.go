package query

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"goproxy/internal/backup"
)

// MaxMatches is the most lines that a search returns.
const MaxMatches = 500_000

// Search is [Reader.Search].
func (r Records) Search(ctx context.Context, q Search) (Found, error) {
	pattern, err := regexp.Compile(q.Pattern)
	if err != nil {
		return Found{}, err
	} else if q.Pattern == "" {
		return Found{}, errors.New("the pattern is empty")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var count atomic.Int64
	matchers := sync.Pool{New: func() any { return &matcher{pattern, map[string]bool{}} }}
	byDevice, failures, err := onEach(ctx, r, q.Target, func(device string) ([]Match, error) {
		m, _ := matchers.Get().(*matcher)
		defer matchers.Put(m)
		matches, err := m.inDevice(backup.Open(r.Store, device), device, q.AllVersions)
		if count.Add(int64(len(matches))) > MaxMatches {
			stop(fmt.Errorf("more than %d lines match; narrow the pattern or the target", MaxMatches))
		}
		return matches, err
	})
	found := Found{Searched: len(byDevice), Matches: []Match{}, Failures: failures}
	for _, matches := range byDevice {
		found.Matches = append(found.Matches, matches...)
	}
	return found, err
}

// matcher remembers its verdicts, since a fleet's configs mostly have the same lines, and a pattern may be slow.
type matcher struct {
	pattern  *regexp.Regexp
	verdicts map[string]bool
}

func (m *matcher) matches(text string) bool {
	const maxVerdicts = 50_000
	verdict, known := m.verdicts[text]
	if !known {
		if verdict = m.pattern.MatchString(text); len(m.verdicts) < maxVerdicts {
			m.verdicts[strings.Clone(text)] = verdict
		}
	}
	return verdict
}

func (m *matcher) inDevice(log backup.Log, device string, allVersions bool) (matches []Match, _ error) {
	var (
		previous outline
		running  map[int]int // the match of each line of previous that has one
	)
	visit := func(version backup.Version, config backup.Config) {
		lines, still := m.outlineIfAny(config.Masked), map[int]int{}
		for i, twin := range twins(previous, lines) {
			at, goesOn := running[twin]
			if !goesOn {
				if !m.matches(lines[i].text) {
					continue
				}
				at, matches = len(matches), append(matches, newMatch(device, version.Number, lines, i))
			}
			still[i], matches[at].Last, matches[at].Line = at, version.Number, lines[i].number
		}
		previous, running = lines, still
	}
	if !allVersions {
		newest, config, err := log.Latest()
		if errors.Is(err, backup.ErrNoVersion) {
			return nil, errNoBackup
		}
		visit(newest, config)
		return matches, err
	}
	h, _, err := Ref{}.Open(log)
	if err != nil {
		return nil, err
	}
	for _, version := range h.Versions {
		config, err := h.Config(version.Number)
		if err != nil {
			return nil, err
		}
		visit(version, config)
	}
	return matches, nil
}

// outlineIfAny spares the parsing of a config in which nothing matches.
func (m *matcher) outlineIfAny(config string) outline {
	if literal, _ := m.pattern.LiteralPrefix(); !strings.Contains(config, literal) {
		return nil
	}
	for text := range strings.SplitSeq(config, "\n") {
		if m.matches(text) {
			return parse(config)
		}
	}
	return nil
}

// newMatch copies its lines, so that they do not keep a whole config in memory.
func newMatch(device string, version int, lines outline, i int) Match {
	match := Match{Device: device, First: version, Parents: []string{}, Text: strings.Clone(lines[i].text)}
	for _, parent := range lines.parents(i) {
		match.Parents = append(match.Parents, strings.Clone(lines[parent].text))
	}
	return match
}
