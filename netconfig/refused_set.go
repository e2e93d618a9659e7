package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

// refused sees through a Set that the device has refused, which may have left a part all the same.
func (s *set) refused(ctx context.Context, cause error) error {
	s.enterRefusal(s.pending(), nil)
	left, err := s.readLeft(ctx)
	ours, others := s.attribute(left)
	switch {
	case err != nil:
	case left == "":
		return s.withdraw(cause)
	case others > 0 || ours == 0:
		err = &leftError{why: mayBeOthers, diff: left}
	default:
		if err = s.putBack(ctx, left); err == nil {
			return s.withdraw(fmt.Errorf("%w; what the Set had changed was undone", cause))
		}
	}
	return fmt.Errorf("%w; %w", cause, s.keepOut(err))
}

// readLeft returns the diff from the config before the Set to the present one.
func (s *set) readLeft(ctx context.Context) (diff string, err error) {
	err = s.retry(ctx, func() error {
		running, err := s.running(ctx)
		if err == nil {
			diff = s.plan.estimator.Diff(s.plan.running, running)
		}
		return err
	})
	return diff, err
}

// putBack replaces the config with the one from before the Set, which gNMI has no checkpoint of.
func (s *set) putBack(ctx context.Context, left string) error {
	cannot := func(why error) error {
		return &leftError{why: fmt.Sprintf("a replace with the earlier config failed (%v)", why), diff: left}
	}
	if s.setter == nil {
		return cannot(errors.New("this connection has none"))
	}
	commands, err := split(s.syntax, Change{Text: s.plan.running, Replace: true})
	if err != nil {
		return cannot(err)
	}
	// A role that may not see secrets gets a config which would wipe them out.
	if strings.Contains(s.plan.running, "<removed>") {
		return cannot(errors.New("the device hides parts of that config"))
	}
	if err := s.fence(); err != nil {
		return err
	}
	s.willChange()
	failure := s.setter.Set(ctx, commands, true)
	if left, err = s.readLeft(ctx); err != nil || left == "" {
		return err
	}
	return cannot(cmp.Or(failure, errors.New("the config still differs from it")))
}

// attribute counts the lines of a diff that the Set accounts for, and those that it does not.
// A removed line is accounted for by one of the Set's that has taken its place.
func (s *set) attribute(diff string) (ours, others int) {
	place := func(line string) string { // its sections and its first word
		start := max(strings.LastIndex(line, "\n")+1, 1)
		keyword, _, _ := strings.Cut(line[start:], " ")
		return line[1:start] + keyword
	}
	wrote, taken := s.wrote(), map[string]int{}
	var rest []string
	for line := range changedLines(diff) {
		if !wrote(line) {
			rest = append(rest, line)
		} else if ours++; line[0] == '+' {
			taken[place(line)]++
		}
	}
	for _, line := range rest {
		if line[0] == '-' && taken[place(line)] > 0 {
			taken[place(line)]--
		} else {
			others++
		}
	}
	return ours, others
}

// wrote returns a test of whether one of the [changedLines] is the Set's. Modelled data has
// no estimate, so there it is enough that the line or a section above it has one of the keys or values.
func (s *set) wrote() func(line string) bool {
	if s.edits == nil {
		expected := s.expectedLines(s.load, s.plan)
		return func(line string) bool {
			_, found := slices.BinarySearch(expected, s.hashLine(line))
			return found
		}
	}
	var terms []string
	for _, edit := range s.edits {
		for _, key := range keyInPath().FindAllStringSubmatch(edit.Path, -1) {
			terms = append(terms, key[1])
		}
		terms = appendScalars(terms, edit.Value)
	}
	return func(line string) bool {
		words := " " + tidy(line[1:]) + " "
		return slices.ContainsFunc(terms, func(term string) bool { return strings.Contains(words, " "+term+" ") })
	}
}

var keyInPath = lazy.Regexp(`=([^\]]+)\]`)

func appendScalars(texts []string, v any) []string {
	if mapping, ok := v.(*value.Dict); ok {
		for _, member := range mapping.All() {
			texts = appendScalars(texts, member)
		}
	} else if items, ok := value.Items(v); ok {
		for _, item := range items {
			texts = appendScalars(texts, item)
		}
	} else if v != nil {
		texts = append(texts, tidy(value.Str(v)))
	}
	return texts
}
