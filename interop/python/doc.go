// Package python runs a tree with Python modules through real Salt and through goproxy. See ../README.md.
package python
