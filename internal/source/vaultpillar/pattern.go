package vaultpillar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// MaxPaths is how many secrets one entry may read for a device.
const MaxPaths = 1000

const minionField = "{minion}"

var (
	field    = lazy.Regexp(`\{minion\}|\{pillar(\[[^\[\]{}]+\])+\}`)
	errNoKey = errors.New("pillar has no value")
)

// pattern is a path with some of the fields of Python's str.format.
type pattern struct {
	text   string
	fields []string // each once
}

func parsePattern(text string) (pattern, error) {
	bare := field().ReplaceAllString(text, "x")
	if strings.ContainsAny(bare, "{}") {
		return pattern{}, errors.New("may have only {minion} and {pillar[KEY]} in braces")
	}
	if slices.ContainsFunc(strings.Split(bare, "/"), func(step string) bool { return external.CheckSegment("", step) != nil }) {
		return pattern{}, errors.New("must name a secret, as in path=secret/devices/{minion}")
	}
	return pattern{text: text, fields: value.Unique(field().FindAllString(text, -1))}, nil
}

func (p pattern) readsPillar() bool {
	return slices.ContainsFunc(p.fields, func(name string) bool { return name != minionField })
}

// expand returns a device's paths: one for each item of a list.
func (p pattern) expand(id string, pillar *value.Dict) ([]string, error) {
	choices := [][]string{nil} // each has pairs of a field and its text
	for _, name := range p.fields {
		texts, err := textsOf(name, id, pillar)
		if err != nil {
			return nil, err
		}
		if len(choices)*len(texts) > MaxPaths {
			return nil, &value.LimitError{Limit: "number of paths in Vault", Max: MaxPaths}
		}
		var longer [][]string
		for _, choice := range choices {
			for _, text := range texts {
				longer = append(longer, append(slices.Clip(choice), name, text))
			}
		}
		choices = longer
	}
	return value.Map(choices, func(pairs []string) string { return strings.NewReplacer(pairs...).Replace(p.text) }), nil
}

func textsOf(name, id string, pillar *value.Dict) ([]string, error) {
	if name == minionField {
		return []string{id}, external.CheckSegment("the id", id)
	}
	var found any = pillar
	for step := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(name, "{pillar["), "]}"), "][") {
		if found = descend(found, step); found == nil {
			return nil, fmt.Errorf("%w for %s", errNoKey, name)
		}
	}
	var texts []string
	for _, item := range value.OneOrMany(found) {
		if item == nil || value.IsMutable(item) {
			return nil, fmt.Errorf("%s must be a text, a number or a list of those", name)
		}
		// Pillar is the user's own, so it may name several steps, as in Salt.
		for step := range strings.SplitSeq(value.Str(item), "/") {
			if err := external.CheckSegment("a part of "+name, step); err != nil {
				return nil, err
			}
		}
		texts = append(texts, value.Str(item))
	}
	return texts, nil
}

// descend takes digits for a number, as str.format does.
func descend(parent any, step string) any {
	mapping, _ := parent.(*value.Dict)
	index, err := strconv.ParseUint(step, 10, 31)
	if err != nil {
		return mapping.Get(step)
	}
	if items, _ := value.Items(parent); int(index) < len(items) {
		return items[index]
	}
	return mapping.Get(int(index))
}
