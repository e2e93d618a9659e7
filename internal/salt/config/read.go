package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// Limits on a configuration.
const (
	// MaxFileSize is the size of the largest configuration file, in bytes.
	MaxFileSize = 8 << 20
	// MaxFiles is how many files may be read, counting each include.
	MaxFiles = 10_000
)

// reader gathers the files of one configuration.
type reader struct {
	dir, workingDir string
	getenv          func(string) string
	move            Move

	mainFile  string
	saltStyle bool
	including []string // the files whose includes are being read
	included  []any    // the keys that the last main file's `include` has set

	files     []string
	settings  []Setting
	warnings  []Warning
	misreads  []templates.Misread
	secrets   []string
	positions map[string]templates.Position
	sources   map[string]document // the file that last set each key

	documents  []document // in order
	masterOnly value.Dict
}

func newReader(dir string, getenv func(string) string) *reader {
	workingDir, _ := os.Getwd() // without it, messages show absolute paths
	return &reader{dir: dir, workingDir: workingDir, getenv: getenv, positions: map[string]templates.Position{}, sources: map[string]document{}}
}

// document is the mapping in one file.
type document struct {
	*value.Dict
	path, shown string
	yaml        value.Document
	role        role

	defaultInclude string // what default_include is if the file does not say

	variables []variable // those laid over it, in order
}

func (d document) position(path ...any) templates.Position {
	for _, v := range slices.Backward(d.variables) {
		if v.covers(path) {
			return v.position()
		}
	}
	if d.Dict == nil && len(d.variables) > 0 { // there is no file under them
		return d.variables[0].position()
	}
	return templates.Position{File: d.shown, Line: max(d.yaml.Line(path...), 1)}
}

// role is whose configuration a file is.
type role int

const (
	proxyRole role = iota
	masterRole
)

// readAll returns the keys of every file, merged.
func (r *reader) readAll() (*value.Dict, error) {
	r.mainFile = filepath.Join(r.dir, FileName)
	switch {
	case hasFile(r.dir, FileName):
		return r.readMain(r.mainFile, "", proxyRole)
	case hasFile(r.dir, misspeltFileName):
		return nil, fmt.Errorf("%s is not read: rename it to %s", r.short(filepath.Join(r.dir, misspeltFileName)), FileName)
	case !hasSaltConfig(r.dir):
		return &value.Dict{}, nil
	}
	r.mainFile, r.saltStyle = filepath.Join(r.dir, "proxy"), true
	opts, err := r.readMain(filepath.Join(r.dir, "master"), "master.d/*.conf", masterRole)
	if err != nil {
		return nil, err
	}
	masters := maps.Clone(r.sources)
	own, err := r.readMain(r.mainFile, "proxy.d/*.conf", proxyRole)
	if err != nil {
		return nil, err
	}
	for key, v := range own.All() {
		// Salt reads a proxy's own sources only if it has no master.
		if name := value.Str(key); IsSourceKey(name) && name != "netbox" && opts.Has(key) && own.Get("file_client") != "local" {
			r.positions[name], r.sources[name] = masters[name].position(key), masters[name]
		} else if v != nil && !defersToMaster(key, v) || !opts.Has(key) {
			opts.Set(key, v)
		}
	}
	return opts, nil
}

// readMain reads a main file, which need not exist, and what it includes. As
// in Salt, an included key replaces the includer's whole.
func (r *reader) readMain(path, defaultInclude string, role role) (*value.Dict, error) {
	doc := document{Dict: &value.Dict{}, path: path, shown: r.short(path)}
	if hasFile(filepath.Split(path)) {
		var err error
		if doc, err = r.readDocument(path); err != nil {
			return nil, err
		}
	}
	doc.defaultInclude = defaultInclude
	return r.expand(doc, role, "default_include", "include")
}

// expand checks a file's keys, and returns them under those of the files that
// its includeKeys name.
func (r *reader) expand(doc document, role role, includeKeys ...string) (*value.Dict, error) {
	opts, err := r.accept(doc, role)
	if err != nil {
		return nil, err
	}
	r.including = append(r.including, doc.path)
	defer func() { r.including = r.including[:len(r.including)-1] }()
	for _, key := range includeKeys {
		included, err := r.include(doc, key, role)
		if err != nil {
			return nil, err
		}
		if opts.Update(included); len(r.including) == 1 && key == "include" {
			r.included = included.Keys()
		}
	}
	return opts, nil
}

// accept returns the keys of one file that count, having checked them there,
// where their lines are known.
func (r *reader) accept(doc document, role role) (*value.Dict, error) {
	opts := &value.Dict{}
	doc.role = role
	r.documents = append(r.documents, doc)
	for key, v := range doc.All() {
		name := value.Str(key)
		isOwn, countsInMaster := ownKey(name)
		switch {
		case role == proxyRole || masterProvides(name) || isSecretSetting(name, v) || IsSourceKey(name) || countsInMaster:
			opts.Set(key, v)
			r.positions[name], r.sources[name] = doc.position(key), doc
		case isRosterDefault(name):
			opts.Set(defaultsPrefix+name, v)
			r.positions[defaultsPrefix+name], r.sources[defaultsPrefix+name] = doc.position(key), doc
		case isOwn:
			message := fmt.Sprintf("%s is ignored in a master's file; move it to %s", name, r.short(r.mainFile))
			r.warnings = append(r.warnings, Warning{Position: doc.position(key), Message: message})
		default:
			r.masterOnly.Set(key, v)
		}
		r.note(name, v, doc.position(key), opts.Has(key))
	}
	doc.Dict = withoutURIs(opts)
	_, err := r.decode(doc)
	return opts, err
}

// note records that a key is set.
func (r *reader) note(key string, v any, at templates.Position, counts bool) {
	honoured := counts && honours(key) || isSecretSetting(key, v) || key == "include" || key == "default_include"
	r.settings = append(r.settings, Setting{Key: key, Position: at, Honoured: honoured})
}

// include reads the files that one key names. Among them, mappings and lists merge.
func (r *reader) include(doc document, key string, role role) (*value.Dict, error) {
	d := decoder{doc: doc}
	patterns := d.list(key)
	if d.err != nil {
		return nil, d.err
	}
	if key == "default_include" && !doc.Has(key) && doc.defaultInclude != "" {
		patterns = []string{doc.defaultInclude}
	}
	merged := &value.Dict{}
	for _, pattern := range patterns {
		for _, path := range r.matches(doc, key, pattern) {
			if slices.Contains(r.including, path) {
				return nil, &Error{doc.position(key), fmt.Errorf("%s includes itself", r.short(path))}
			}
			included, err := r.readDocument(path)
			if err != nil {
				return nil, err
			}
			opts, err := r.expand(included, role, "include")
			if err != nil {
				return nil, err
			}
			data.Update(merged, opts, true)
		}
	}
	return merged, nil
}

func (r *reader) matches(doc document, key, pattern string) []string {
	paths := filesMatching(r.absolute(filepath.Dir(doc.path), pattern))
	if len(paths) == 0 && key == "include" {
		r.warnings = append(r.warnings, Warning{Position: doc.position(key), Message: fmt.Sprintf("include: no file matches %q", pattern)})
	}
	return paths
}

// filesMatching returns the paths that match a glob, less the folders.
func filesMatching(pattern string) []string {
	return slices.DeleteFunc(tree.Glob(pattern), func(path string) bool { return !hasFile(filepath.Split(path)) })
}

func (r *reader) readDocument(path string) (document, error) {
	doc := document{path: path, shown: r.short(path)}
	if r.files = append(r.files, doc.shown); len(r.files) > MaxFiles {
		return doc, fmt.Errorf("%s: %w", doc.shown, &value.LimitError{Limit: "number of configuration files", Max: MaxFiles})
	}
	var err error
	if doc.yaml, err = fileio.ReadYAML(path, MaxFileSize); err != nil {
		if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
			return doc, &Error{templates.Position{File: doc.shown, Line: max(syntax.Line, 1)}, errors.New(syntax.Message)}
		}
		return doc, fmt.Errorf("%s cannot be read: %w", doc.shown, err)
	}
	r.noteYAML(doc.yaml, func(line int) templates.Position { return templates.Position{File: doc.shown, Line: line} })
	switch v := doc.yaml.Value.(type) {
	case nil:
		doc.Dict = &value.Dict{}
	case *value.Dict:
		doc.Dict = v
	default:
		return doc, &Error{doc.position(), fmt.Errorf("the file must hold 'key: value' lines, not %s", data.Describe(v))}
	}
	return doc, nil
}

// noteYAML records the values of a document that do not mean what they seem to.
func (r *reader) noteYAML(doc value.Document, position func(line int) templates.Position) {
	for _, w := range doc.Warnings {
		r.warnings = append(r.warnings, Warning{Position: position(w.Line), Message: w.Message})
	}
	for _, m := range doc.Misreads {
		r.misreads = append(r.misreads, templates.Misread{Misread: m, Where: position(m.Line).String()})
	}
}

// readGrains reads the grains files: the one beside the configuration, and each device's own.
func (r *reader) readGrains(c *Config) error {
	c.grainsFiles, c.deviceGrains = map[string]*value.Dict{}, map[string]*value.Dict{}
	if hasFile(r.dir, "grains") {
		doc, err := r.readDocument(filepath.Join(r.dir, "grains"))
		if err != nil {
			return err
		}
		c.grainsFiles[""] = doc.Dict
	}
	for _, path := range filesMatching(filepath.Join(r.dir, "proxy.d", "*", "grains")) {
		doc, err := r.readDocument(path)
		if err != nil {
			return err
		}
		id := filepath.Base(filepath.Dir(path))
		c.grainsFiles[id] = doc.Dict
		c.deviceGrains[id] = c.grainsWith(id, c.Grains)
	}
	c.Grains = c.grainsWith("", c.Grains)
	return nil
}

// grainsWith lays the configured grains over those of a device's grains files.
func (c *Config) grainsWith(id string, configured *value.Dict) *value.Dict {
	grains := &value.Dict{}
	c.MergeGrains(grains, c.grainsFiles[""])
	if own := c.grainsFiles[id]; own != nil && id != "" {
		c.MergeGrains(grains, configured) // for the order of the keys
		c.MergeGrains(grains, own)
	}
	c.MergeGrains(grains, configured)
	return grains
}

func (r *reader) short(path string) string {
	return tree.ShortPath(r.workingDir, path)
}
