package textfsm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/pyregexp"
	"goproxy/value"
)

// The columns of an index that have a meaning of their own.
const (
	templateColumn = "Template"
	// CommandColumn is the one in which sh[[ow]] stands for sh, sho and show.
	CommandColumn = "Command"
)

var optionalEndPattern = lazy.Regexp(`\[\[.+?\]\]`)

// Index tells which templates read a command's text. It is safe for concurrent use.
type Index struct {
	file    string
	entries []entry
}

type entry struct {
	line       int
	templates  []string
	conditions []condition
}

type condition struct {
	column  string
	pattern *pyregexp.Regexp
}

// CompileIndex reads an index: a line that names the columns, and then rows of patterns, parted by commas.
// As in Python, a row with too few or too many cells is left out. file is what errors call the index.
func CompileIndex(file, text string) (*Index, error) {
	if err := checkSize(file, text); err != nil {
		return nil, err
	}
	index := &Index{file: file}
	var header []string
	for number, line := range lines(strings.TrimPrefix(text, "\ufeff")) {
		if header == nil {
			line, _, _ = strings.Cut(line, "#")
		}
		line = strings.TrimSpace(line)
		switch cells := value.Map(strings.Split(line, ","), strings.TrimSpace); {
		case line == "" || line[0] == '#':
		case header == nil:
			if header = cells; !slices.Contains(header, templateColumn) {
				return nil, atLine(file, number, errors.New("an index must start with its columns, such as `Template, Hostname, Platform, Command`"))
			}
		case len(cells) == len(header):
			e, err := compileEntry(header, cells)
			if err != nil {
				return nil, atLine(file, number, err)
			}
			e.line = number
			index.entries = append(index.entries, e)
		}
	}
	return index, nil
}

func compileEntry(header, cells []string) (e entry, _ error) {
	for i, cell := range cells {
		switch header[i] {
		case templateColumn:
			e.templates = strings.Split(cell, ":")
			continue
		case CommandColumn:
			cell = optionalEndPattern().ReplaceAllStringFunc(cell, anyStartOf)
		}
		pattern, err := pyregexp.Compile(cell, 0)
		if err != nil {
			return e, err
		}
		e.conditions = append(e.conditions, condition{header[i], pattern})
	}
	return e, nil
}

// anyStartOf turns [[ow]] into (o(w)?)?.
func anyStartOf(bracketed string) string {
	letters := strings.Split(bracketed[2:len(bracketed)-2], "")
	return "(" + strings.Join(letters, "(") + strings.Repeat(")?", len(letters))
}

// Find returns the templates of the first row whose patterns match the start of each
// attribute, or nil. The attributes are by column, and a column without one always matches.
func (x *Index) Find(attributes map[string]string) ([]string, error) {
	for _, e := range x.entries {
		switch fits, err := e.fits(attributes); {
		case err != nil:
			return nil, atLine(x.file, e.line, err)
		case fits:
			return e.templates, nil
		}
	}
	return nil, nil
}

func (e entry) fits(attributes map[string]string) (bool, error) {
	for _, c := range e.conditions {
		if attribute, given := attributes[c.column]; given {
			match, err := c.pattern.Match(attribute)
			if err != nil {
				return false, fmt.Errorf("%s: %w", c.column, err)
			}
			if match == nil {
				return false, nil
			}
		}
	}
	return true, nil
}
