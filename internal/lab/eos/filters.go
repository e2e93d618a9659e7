package eos

import (
	"regexp"
	"slices"
	"strings"
)

// pipe passes text through filters such as "include ntp | exclude prefer".
func pipe(text, filters string) (string, error) {
	for filter := range strings.SplitSeq(filters, " | ") {
		name, expression, _ := strings.Cut(strings.TrimSpace(filter), " ")
		if name == "no-more" {
			continue
		}
		re, err := regexp.Compile(expression)
		is := func(full string) bool { return name != "" && strings.HasPrefix(full, name) }
		if err != nil || expression == "" || !slices.ContainsFunc([]string{"include", "grep", "exclude", "begin", "section"}, is) {
			return "", &refusal{kindInvalid, "Invalid input (at filter '" + name + "')"}
		}
		matches := func(line string) bool { return re.MatchString(strings.TrimSuffix(line, "\n")) }
		if is("section") {
			text = sections(text, matches)
			continue
		}
		var kept strings.Builder
		for line := range strings.Lines(text) {
			if matches(line) != is("exclude") || is("begin") && kept.Len() > 0 {
				kept.WriteString(line)
			}
		}
		text = kept.String()
	}
	return text, nil
}

// sections keeps each line at the margin, with those indented under it, if any of them matches.
func sections(text string, matches func(line string) bool) string {
	var (
		kept    strings.Builder
		section []string
	)
	flush := func() {
		if slices.ContainsFunc(section, matches) {
			kept.WriteString(strings.Join(section, ""))
		}
		section = nil
	}
	for line := range strings.Lines(text) {
		if line[0] != ' ' {
			flush()
		}
		section = append(section, line)
	}
	flush()
	return kept.String()
}
