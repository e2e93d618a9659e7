package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// DoWithoutKey lists, by name, the inputs that the user has agreed to do without.
const DoWithoutKey = "do_without"

// ErrUnread marks a refusal to render without an input that goproxy cannot read.
var ErrUnread = errors.New("goproxy cannot read an input")

// Unread is an input that Salt would go by, and that goproxy cannot read.
type Unread struct {
	Name     string // as [DoWithoutKey] lists it
	Position templates.Position
	Cause    string
	Cure     string // may be empty
	// MasterReads is set if a job that goes through a Salt master does not lack it.
	MasterReads bool

	matters func(Subject) bool // nil if it does for every job
}

// Subject is a job, as far as it decides whether an input matters.
type Subject struct {
	ID             string      // empty for what all devices share
	Grains, Pillar *value.Dict // nil until they are known
	Files          *tree.Snapshot
	Joined         bool // pillar and files come from a master
}

// Lacks returns the inputs that the configuration names and a job would lack, unless the user has agreed.
func (c *Config) Lacks(s Subject) (lacked []Unread) {
	for _, u := range c.Unread {
		if (!s.Joined || !u.MasterReads) && (u.matters == nil || u.matters(s)) && !c.DoesWithout(u.Name) {
			lacked = append(lacked, u)
		}
	}
	return lacked
}

// DoesWithout reports whether the user has agreed to do without an input.
func (c *Config) DoesWithout(name string) bool { return slices.Contains(c.DoWithout, name) }

// Refuse returns a [*templates.Error] for each input, joined, or nil if there is none.
// Each ends with the one line of configuration that lets a job go on without them all.
func (c *Config) Refuse(inputs ...Unread) error {
	if len(inputs) == 0 {
		return nil
	}
	names := value.Unique(slices.Concat(c.DoWithout, value.Map(inputs, func(u Unread) string { return u.Name })))
	refusals, agree := make([]error, len(inputs)), c.howToAgree(names)
	for i, u := range inputs {
		if u.Cure != "" {
			u.Cause += "; " + u.Cure
		}
		refusals[i] = &templates.Error{Position: u.Position, Err: fmt.Errorf("%s. To go on without it, %s%.0w", u.Cause, agree, ErrUnread)} // %.0w wraps and prints nothing
	}
	return errors.Join(refusals...)
}

func (c *Config) howToAgree(names []string) string {
	list := value.Repr(value.ListOf(names))
	switch at, isSet := c.Position(DoWithoutKey); {
	case !isSet:
		return fmt.Sprintf("add this line to %s: %s: %s", c.mainFile, DoWithoutKey, list)
	case strings.HasPrefix(at.File, "$"):
		return fmt.Sprintf(`set %s%s="%s"`, optionPrefix, strings.ToUpper(DoWithoutKey), list)
	default:
		return fmt.Sprintf("replace the setting at %s by this line: %s: %s", at, DoWithoutKey, list)
	}
}

// doWithout also takes names that commas separate, as a variable may give them,
// and "ext_pillar: netbox", which YAML reads as a mapping.
func (d *decoder) doWithout() (names []string) {
	for i, item := range d.items(DoWithoutKey) {
		if pair, _ := item.(*value.Dict); pair.Len() == 1 && pair.Has("ext_pillar") {
			item = "ext_pillar:" + d.scalar(pair.Get("ext_pillar"), DoWithoutKey, i)
		}
		text, isText := item.(string)
		if !isText {
			d.wrongType(item, "the name of one input, such as 'ext_pillar:netbox'", DoWithoutKey, i)
		}
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}
