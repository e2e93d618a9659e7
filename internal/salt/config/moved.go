package config

import (
	"path/filepath"
	"strings"

	"goproxy/value"
)

// Move has a configuration read as if some of its files stood elsewhere, as those of another git revision do.
// The zero value moves nothing.
type Move struct {
	// Path returns where the file of an absolute path is to be read.
	Path func(string) string
	// StateDir takes the place of the configuration's own.
	StateDir string
}

func (m Move) path(path string) string {
	if m.Path == nil {
		return path
	}
	return m.Path(path)
}

// movePaths moves the absolute paths in a setting, in place. Some, such as those in ext_pillar, are read by other packages.
func (r *reader) movePaths(setting any) any {
	switch v := setting.(type) {
	case string:
		if filepath.IsAbs(v) || strings.HasPrefix(v, "~/") {
			if moved := r.absolute(r.dir, v); moved != r.unmoved(r.dir, v) {
				return moved
			}
		}
	case *value.List:
		v.Items = value.Map(v.Items, r.movePaths)
	case *value.Dict:
		for _, key := range v.Keys() {
			v.Set(key, r.movePaths(v.Get(key)))
		}
	}
	return setting
}
