package config

import (
	"cmp"
	"fmt"
	"path/filepath"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// defaultRoster is the name of the roster that needs no setting.
const defaultRoster = "roster"

// roster reads where salt-sproxy's roster is, and whether it has to be there.
func (r *reader) roster(d *decoder) (path string, required bool) {
	kind, file := d.text("roster", ""), d.text("roster_file", "")
	if kind != "" && kind != "file" {
		return "", false
	}
	return r.absolute(r.dir, cmp.Or(file, defaultRoster)), kind != "" || file != ""
}

// ReadRoster returns salt-sproxy's roster as it is now. Without one, the file is the zero value.
func (c *Config) ReadRoster() (tree.File, error) {
	if c.roster == "" || !c.rosterRequired && !hasFile(filepath.Split(c.roster)) {
		return tree.File{}, nil
	}
	file := tree.File{Env: tree.Base, Name: filepath.Base(c.roster), Path: tree.ShortPathHere(c.roster), FullPath: c.roster}
	var err error
	if file.Text, err = fileio.ReadText(c.roster, MaxFileSize); err != nil {
		return tree.File{}, fmt.Errorf("the roster %s cannot be read: %w", file.Path, err)
	}
	return file, tree.CheckConflicts(file.Path, file.Text)
}

// IsDeltaproxy reports whether a `proxy:` map is that of a deltaproxy's control
// proxy, which lists devices and is not one itself.
func IsDeltaproxy(proxy any) bool {
	settings, _ := proxy.(*value.Dict)
	kind := settings.Get("proxytype")
	return kind == "deltaproxy" || kind == nil && settings.Has("ids")
}

// DeltaproxyIDs returns the devices that a control proxy's `proxy:` map lists.
func DeltaproxyIDs(proxy any) (ids []string, err error) {
	settings, _ := proxy.(*value.Dict)
	items, isList := value.Items(settings.Get("ids"))
	if !isList && settings.Get("ids") != nil {
		return nil, fmt.Errorf("proxy:ids must be a list of ids, not %s", data.Describe(settings.Get("ids")))
	}
	for i, item := range items {
		id, isText := item.(string)
		if !isText {
			return nil, fmt.Errorf("proxy:ids: item %d is %s; put the id in quotes", i+1, data.Describe(item))
		}
		ids = append(ids, id)
	}
	return ids, nil
}
