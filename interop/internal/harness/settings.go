//go:build interop || bench

package harness

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
)

// A Release is an installation of Salt, named by its folder in .tools.
type Release string

// The releases that setup.sh installs. Only Salt3006 has NAPALM and its proxy.
const (
	Salt3006   Release = "salt"
	SaltNewest Release = "salt-newest"
)

// Program returns the path of one of the release's programs.
func (r Release) Program(name string) string { return Tool(string(r), name) }

// Tool returns the path of a program that setup.sh installs, in the nearest .tools at or above the current folder.
func Tool(folder, name string) string {
	path := filepath.Join(".tools", folder, "bin", name)
	dir, _ := os.Getwd() // Without it the path is not found, and starting the program says so.
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
			return filepath.Join(dir, path)
		}
	}
	return path
}

// Settings are the keys of a configuration file. They are written as JSON, which is YAML too.
type Settings map[string]any

// Write writes the file, and any folders that it needs.
func (s Settings) Write(path string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// With returns a copy in which the keys of other win.
func (s Settings) With(other Settings) Settings {
	merged := maps.Clone(s)
	maps.Copy(merged, other)
	return merged
}
