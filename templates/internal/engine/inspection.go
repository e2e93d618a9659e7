package engine

import "slices"

// Inspection lists what a template's text names, in source order, whether or not a render would reach it.
type Inspection struct {
	Functions      []Use // Salt functions, such as "pillar.get"
	UnknownFilters []Use
	UnknownTests   []Use
	Files          []FileUse
}

// Use is a name at a position.
type Use struct {
	Position
	Name       string
	Suggestion string // for an unknown name, a known one that is close to it, if there is one
}

// FileUse is a statement that loads a template by a literal name.
type FileUse struct {
	Position
	Statement     string   // "include", "import", "from", "extends", "import_yaml", ...
	Names         []string // as written; more than one where the first that exists is taken
	IgnoreMissing bool
}

// In returns a copy whose positions are in the given file.
func (i Inspection) In(file string) Inspection {
	for _, uses := range []*[]Use{&i.Functions, &i.UnknownFilters, &i.UnknownTests} {
		*uses = slices.Clone(*uses)
		for n := range *uses {
			(*uses)[n].File = file
		}
	}
	i.Files = slices.Clone(i.Files)
	for n := range i.Files {
		i.Files[n].File, i.Files[n].Names = file, slices.Clone(i.Files[n].Names)
	}
	return i
}
