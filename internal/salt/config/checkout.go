package config

import (
	"os"
	"path/filepath"
)

// FindCheckout returns the folder of the tree that dir is in, or "". That is dir itself if it holds a configuration
// or salt/, or else the nearest such folder above it in the same git work tree, or the nearest with a goproxy.yml.
func FindCheckout(dir string) string {
	var inWorkTree string
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if hasFile(at, FileName) || at == dir && holdsTree(at) {
			return at
		}
		if inWorkTree == "" && holdsTree(at) {
			inWorkTree = at
		}
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return inWorkTree
		}
	}
	return ""
}
