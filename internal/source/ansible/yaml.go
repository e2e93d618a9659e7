package ansible

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/data"
	"goproxy/templates"
	"goproxy/value"
)

var (
	ansibleTag = lazy.Regexp(`(?m)((?:^|[-:,\[])[ \t]*)!(?:vault-encrypted|vault|unsafe)(\s)`)
	hasYAMLKey = lazy.Regexp(`(?m)^[\w.-]+:\s*$`)
	octal      = lazy.Regexp(`^[-+]?0[0-7_]+$`)
)

func isVaultText(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "$ANSIBLE_VAULT;")
}

// readYAML reads a file as JSON if it can, as Ansible does, and otherwise as YAML.
func readYAML(f file) (value.Document, error) {
	if strings.HasPrefix(strings.TrimSpace(f.text), "{") {
		if doc, err := value.ReadJSON(f.text); err == nil {
			lined, _ := value.ReadYAML(f.text) // only for its lines
			lined.Value, lined.Misreads = doc.Value, nil
			return lined, nil
		}
	}
	doc, err := value.ReadYAML(f.text)
	if err != nil { // Salt's YAML does not know Ansible's tags. Vault text shows by itself.
		doc, err = value.ReadYAML(ansibleTag().ReplaceAllString(f.text, "$1!!str$2"))
	}
	if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
		return doc, errorAt(f.at(syntax.Line), "%s", syntax.Message)
	}
	return doc, err
}

// document is a file of YAML, as Ansible reads it.
type document struct {
	value.Document
	file file
}

func (d document) at(path ...any) templates.Position { return d.file.at(d.Line(path...)) }

// newDocument notes the values that YAML has changed. It makes 010 eight, which is ten in Salt.
func (inv *Inventory) newDocument(f file, doc value.Document) document {
	octals := map[value.Identity]any{}
	for _, m := range doc.Misreads {
		if identity, ok := value.IdentityOf(m.Value); ok && octal().MatchString(m.Written) {
			if n, err := strconv.ParseInt(strings.ReplaceAll(m.Written, "_", ""), 8, 0); err == nil {
				m.Value = value.Distinct(int(n))
				octals[identity] = m.Value
			}
		}
		inv.Misreads = append(inv.Misreads, templates.Misread{Misread: m, Where: f.at(m.Line).String()})
	}
	if len(octals) > 0 {
		doc.Value, _ = value.Substitute(doc.Value, func(v any) (any, bool) {
			identity, _ := value.IdentityOf(v)
			n, found := octals[identity]
			return n, found
		})
	}
	return document{doc, f}
}

// variables reads the mapping v, which stands at a path.
func (d document) variables(v any, path ...any) (map[string]Variable, error) {
	given, isMapping := v.(*value.Dict)
	if !isMapping && value.Truth(v) {
		return nil, errorAt(d.at(path...), "variables must be 'name: value' lines, not %s", value.TypeName(v))
	}
	variables := make(map[string]Variable, given.Len())
	for name, v := range given.All() {
		variables[keyText(name)] = newVariable(v, d.at(append(slices.Clip(path), name)...))
	}
	return variables, nil
}

// readVars reads the files of one group or host. A later one replaces an earlier one's variable whole.
func (inv *Inventory) readVars(files []file) (l layer) {
	for _, f := range files {
		if isVaultText(f.text) {
			encrypted := Encrypted{Name: f.name, Position: f.at(1)}
			l.encrypted, inv.Encrypted = append(l.encrypted, encrypted), append(inv.Encrypted, encrypted)
			continue
		}
		variables, err := inv.variablesIn(f)
		if err != nil {
			return layer{err: err}
		}
		if strings.TrimSpace(f.text) == "" {
			l.empty = append(l.empty, f.shown)
		}
		for name, v := range variables {
			l.set(name, v)
		}
	}
	return l
}

func (inv *Inventory) variablesIn(f file) (map[string]Variable, error) {
	if f.err != nil {
		return nil, f.err
	}
	doc, err := readYAML(f)
	if err != nil {
		return nil, err
	}
	d := inv.newDocument(f, doc)
	return d.variables(d.Value)
}

func (inv *Inventory) readGroups(d document) error {
	groups, _ := d.Value.(*value.Dict)
	if value.Truth(groups.Get("plugin")) {
		return errorAt(d.at("plugin"), "goproxy runs no inventory plugin; %s", staticCure)
	}
	for name, v := range groups.All() {
		if _, err := inv.readGroup(d, v, []any{name}); err != nil {
			return err
		}
	}
	return nil
}

// readGroup reads the group whose name ends a path.
func (inv *Inventory) readGroup(d document, v any, path []any) (*group, error) {
	name, err := d.name(path)
	if err != nil {
		return nil, err
	}
	parts, isMapping := v.(*value.Dict)
	if !isMapping && v != nil {
		return nil, errorAt(d.at(path...), "the group '%s' must be a mapping with hosts, children or vars, not %s", name, value.TypeName(v))
	}
	g, err := inv.addGroup(name, d.at(path...))
	if err != nil {
		return nil, err
	}
	for kind, v := range parts.All() {
		here := append(slices.Clip(path), kind)
		if kind != "hosts" && kind != "children" && kind != "vars" {
			return nil, errorAt(d.at(here...), "a group has hosts, children and vars, and no '%s'", value.Str(kind))
		}
		if only, isText := v.(string); isText {
			v = value.NewDict(only, nil)
		}
		members, isMapping := v.(*value.Dict)
		if !isMapping && v != nil {
			return nil, errorAt(d.at(here...), "the %s of '%s' must be a mapping, not %s", kind, name, value.TypeName(v))
		}
		for key, v := range members.All() {
			if err := inv.readMember(d, g, v, append(slices.Clip(here), key)); err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}

// readMember reads one of a group's hosts, children or vars, as the end of its path says.
func (inv *Inventory) readMember(d document, g *group, v any, path []any) error {
	switch path[len(path)-2] {
	case "vars":
		return g.set(keyText(path[len(path)-1]), newVariable(v, d.at(path...)))
	case "children":
		child, err := inv.readGroup(d, v, path)
		if err != nil {
			return err
		}
		return g.addChild(child, d.at(path...))
	}
	pattern, err := d.name(path)
	if err != nil {
		return err
	}
	variables, err := d.variables(v, path...)
	if err != nil {
		return err
	}
	return inv.addHosts(g, pattern, variables, d.at(path...))
}

func (d document) name(path []any) (string, error) {
	name, _ := path[len(path)-1].(string)
	if name == "" {
		return "", errorAt(d.at(path...), "this name reads as %s; put it in quotes", data.Describe(path[len(path)-1]))
	}
	return name, nil
}
