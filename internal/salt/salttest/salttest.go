// Package salttest lays out Salt trees for tests.
package salttest

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"goproxy/internal/testkit"
)

// Files are the texts of files, by slash-separated path.
type Files map[string]string

// Chdir writes files into a new folder and makes that the working directory,
// so that messages show short paths. It returns the folder.
func Chdir(t *testing.T, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	t.Chdir(dir)
	Write(t, files)
	return dir
}

// NoWait is the configuration with which a tree that has just been written is read, and a risky change confirmed, at once.
const NoWait = "tree_quiet_seconds: 0\nconfirm_wait_seconds: 0\n"

// Getenv returns an environment that has the effect of [NoWait], and in which every other variable is home.
func Getenv(t *testing.T, home string) func(string) string {
	variables := []string{"GOPROXY_OPT_TREE_QUIET_SECONDS", "GOPROXY_OPT_CONFIRM_WAIT_SECONDS"}
	for _, name := range variables {
		t.Setenv(name, "0")
	}
	return func(name string) string {
		if slices.Contains(variables, name) {
			return "0"
		}
		return home
	}
}

// Write writes files under the working directory.
func Write(t *testing.T, files Files) {
	t.Helper()
	for name, text := range files {
		testkit.WriteFile(t, name, text)
	}
}

// Encodings returns text as various editors save it, by the name of each way.
func Encodings(text string) map[string]string {
	const mark = "\ufeff"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order binary.AppendByteOrder) string {
		var raw []byte
		for _, unit := range utf16.Encode([]rune(mark + windows)) {
			raw = order.AppendUint16(raw, unit)
		}
		return string(raw)
	}
	return map[string]string{
		"plain": text, "BOM": mark + text, "CRLF": windows,
		"UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
	}
}
