package cisco

import (
	"encoding/json"
	"regexp"
	"strings"

	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/syntax"
)

// filter passes a reply through what follows a |.
func filter(r Reply, pipe string) (Reply, error) {
	verb, expression, _ := strings.Cut(strings.TrimSpace(pipe), " ")
	switch {
	case verb == "no-more":
		return r, nil
	case verb == "json" && r.Model != nil:
		encoded, err := json.Marshal(r.Model)
		return Reply{Text: string(encoded) + "\n"}, err
	case verb == "json-pretty" && r.Model != nil:
		encoded, err := json.MarshalIndent(r.Model, "", "  ")
		return Reply{Text: string(encoded) + "\n"}, err
	}
	wanted, err := regexp.Compile(strings.Trim(expression, `"'`))
	if err != nil || expression == "" {
		return Reply{}, &ciscoconfig.InvalidError{Unknown: true}
	}
	var out strings.Builder
	keep := false
	for line := range strings.Lines(r.Text) {
		matches := wanted.MatchString(strings.TrimSuffix(line, "\n"))
		switch {
		case syntax.Abbreviates(verb, "include"), verb == "grep":
			keep = matches
		case syntax.Abbreviates(verb, "exclude"):
			keep = !matches
		case syntax.Abbreviates(verb, "begin"):
			keep = keep || matches
		case syntax.Abbreviates(verb, "section"):
			keep = matches || keep && line[0] == ' '
		default:
			return Reply{}, &ciscoconfig.InvalidError{Unknown: true}
		}
		if keep {
			out.WriteString(line)
		}
	}
	return Say(out.String())
}
