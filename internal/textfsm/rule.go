package textfsm

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/pyregexp"
)

// What a rule does with the line.
const (
	actionNext     = "Next"
	actionContinue = "Continue"
	actionError    = "Error"
)

// What a rule does with the values.
const (
	actionNoRecord = "NoRecord"
	actionRecord   = "Record"
	actionClear    = "Clear"
	actionClearAll = "Clearall"
)

func isLineAction(word string) bool {
	return word == actionNext || word == actionContinue || word == actionError
}

func isRecordAction(word string) bool {
	return word == actionNoRecord || word == actionRecord || word == actionClear || word == actionClearAll
}

var (
	arrowPattern     = lazy.Regexp(`^(.*)\s->(.*)$`)
	referencePattern = lazy.Regexp(`\$(?:\$|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})?`)
)

// rule is a line of a state: `^PATTERN -> LINE_ACTION.RECORD_ACTION NEXT_STATE`.
type rule struct {
	line     int
	pattern  *pyregexp.Regexp
	captures []capture

	lineAction, recordAction string
	next                     string
	message                  string // of an Error
}

// capture ties a group of a rule's pattern to a column.
type capture struct{ group, column int }

func (t *Template) compileRule(line string) (r rule, err error) {
	if line[0] != '^' {
		return r, errors.New("a rule must start with ^, and a new state needs a blank line before it")
	}
	if parts := arrowPattern().FindStringSubmatch(line); parts != nil {
		line = parts[1]
		if err := r.setActions(strings.TrimSpace(parts[2])); err != nil {
			return r, err
		}
	}
	if line, err = t.expand(line); err != nil {
		return r, err
	}
	if r.pattern, err = pyregexp.Compile(line, 0); err != nil {
		return r, err
	}
	for group := 1; group <= r.pattern.NumGroups(); group++ {
		if column, ok := t.byName[r.pattern.GroupName(group)]; ok {
			r.captures = append(r.captures, capture{group, column})
		}
	}
	return r, nil
}

func (r *rule) setActions(text string) error {
	first, rest := cutWord(text)
	switch onLine, onRecord, both := strings.Cut(first, "."); {
	case isLineAction(onLine) && (!both || isRecordAction(onRecord)):
		r.lineAction, r.recordAction = onLine, onRecord
	case isRecordAction(first):
		r.recordAction = first
	default:
		rest = text
	}
	switch {
	case r.lineAction == actionError:
		r.message = rest
	case rest == "":
	case !wordPattern().MatchString(rest):
		return fmt.Errorf("'%s' is no action; write it like Record, Continue.Record, Next.Clear STATE or Error \"message\"", text)
	case r.lineAction == actionContinue:
		return errors.New("a rule with Continue cannot change the state")
	default:
		r.next = rest
	}
	return nil
}

// expand puts a named group in the place of each $NAME or ${NAME}, and $ in that of $$.
func (t *Template) expand(pattern string) (_ string, err error) {
	size := len(pattern)
	expanded := referencePattern().ReplaceAllStringFunc(pattern, func(reference string) string {
		name := strings.Trim(reference, "${}")
		switch i, declared := t.byName[name]; {
		case reference == "$$":
			return "$"
		case name == "":
			err = errors.New("a $ must start the name of a value; write $$ for the end of the line")
		case !declared:
			err = fmt.Errorf("there is no value '%s'", name)
		case size <= pyregexp.MaxPattern: // a longer one is refused anyway
			group := "(?P<" + name + ">" + t.columns[i].pattern.String()[1:]
			size += len(group) - len(reference)
			return group
		}
		return reference
	})
	return expanded, err
}
