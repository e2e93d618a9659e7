package eos

import (
	"encoding/json"
	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lazy"
	"regexp"
	"slices"
	"strings"
)

// barPattern leaves out a bar with no space beside it, which belongs to a regular expression.
var (
	barPattern  = lazy.Regexp(`\s+\|\s*|\|\s+`)
	jsonPattern = lazy.Regexp(`^json(?: (?:revision|version) \w+)?\s*(?:\|\s*|$)`)
)

// splitFilters cuts a line into its command, a first filter "json", and the other filters.
func splitFilters(line string) (command string, asJSON bool, filters string) {
	parts := append(barPattern().Split(line, 2), "")
	format := jsonPattern().FindString(parts[1])
	return parts[0], format != "", parts[1][len(format):]
}

// indented is a model as "| json" prints it.
func indented(model object) string {
	encoded, _ := json.MarshalIndent(model, "", "    ") // A model holds only plain data.
	return string(encoded) + "\n"
}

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
			return "", &refusal{kindInvalid, "Invalid input (at filter '" + name + "')" + config.Unknown}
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

// sectionPattern matches a line at the margin, with those indented under it.
var sectionPattern = lazy.Regexp(`(?m)^.*\n?(?: .*\n?)*`)

// sections keeps those of which any line matches.
func sections(text string, matches func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(sectionPattern().FindAllString(text, -1), func(section string) bool {
		return !slices.ContainsFunc(slices.Collect(strings.Lines(section)), matches)
	}), "")
}
