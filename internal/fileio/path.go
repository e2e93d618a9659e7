package fileio

import "path/filepath"

// Abs returns a path that starts at dir, unless it is absolute already.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Within returns target relative to dir, and whether it is dir or lies under it.
func Within(dir, target string) (string, bool) {
	relative, err := filepath.Rel(dir, target)
	return relative, err == nil && filepath.IsLocal(relative)
}
