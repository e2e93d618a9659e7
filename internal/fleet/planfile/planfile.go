// Package planfile stores a plan between its review and its use.
//
// A file holds masked diffs for people, and for each device the fingerprint that
// decides whether its change is still the planned one. It holds no secret, and so
// no pillar that was given on the command line.
package planfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"goproxy/internal/modules/rollout"
	"goproxy/internal/statedir"
	"goproxy/value"
)

const (
	format  = "goproxy plan"
	version = 1
	// MaxSize is the size of the largest file that is read.
	MaxSize = 1 << 30
	// headSize is how far into a file the name of its format may stand.
	headSize = 4 << 10
)

// File is a plan for some devices.
type File struct {
	JID  string    `json:"jid"`
	Made time.Time `json:"made"`
	// Args are the names of the SLS files and the keywords, as they were typed, without pillar.
	Args []string `json:"args"`
	// NeedsPillar is set if pillar was given too, and must be given again.
	NeedsPillar bool     `json:"needs_pillar,omitempty"`
	Devices     []Device `json:"devices"`
}

// Device is one device's plan, or why it has none.
type Device struct {
	ID string `json:"id"`
	rollout.Plan
	Error string `json:"error,omitempty"`
}

type envelope struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// CheckArgs refuses a keyword that does not pick states. It could
// change how the plan is applied, or be a mistyped pillar= with a secret.
func CheckArgs(args []string) error {
	known := []string{"mods", "exclude", "whitelist", "saltenv", "pillarenv"}
	for _, arg := range args {
		if key, _, isKeyword := strings.Cut(arg, "="); isKeyword && !slices.Contains(known, key) {
			return fmt.Errorf("a plan cannot hold the argument %q, only names of states and %s", key, strings.Join(known, ", "))
		}
	}
	return nil
}

// CheckPlace refuses a path that has anything but an earlier plan, or an empty file.
func CheckPlace(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	case info.Size() == 0:
		return nil
	}
	if _, err := Read(path); err != nil {
		return fmt.Errorf("only a plan is overwritten, so remove this file or name another: %w", err)
	}
	return nil
}

// Write puts the whole file in place, or leaves what was there.
func (f File) Write(path string) error {
	if err := CheckPlace(path); err != nil {
		return err
	}
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		envelope
		File
	}{envelope{format, version}, f})
	if err != nil {
		return err
	}
	return statedir.Replace(path, raw.Bytes())
}

// Read reads a file. Its errors name the path.
func Read(path string) (File, error) {
	source, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer source.Close()
	f, err := read(source)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

var errNoPlan = errors.New("it is not a file that 'goproxy plan --save' wrote")

// read refuses what does not start as a plan before it reads the rest.
func read(source io.Reader) (File, error) {
	buffered := bufio.NewReaderSize(source, headSize)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return File{}, err
	}
	if head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head); !bytes.Contains(head, []byte(strconv.Quote(format))) {
		return File{}, errNoPlan
	}
	raw, err := io.ReadAll(io.LimitReader(buffered, MaxSize+1))
	if err != nil {
		return File{}, err
	}
	return parse(raw)
}

func parse(raw []byte) (f File, _ error) {
	if len(raw) > MaxSize {
		return File{}, fmt.Errorf("it is larger than %d bytes, which is the limit", MaxSize)
	}
	text, err := value.DecodeText(raw)
	if err != nil {
		return File{}, err
	}
	raw = []byte(text)
	var head envelope
	err = json.Unmarshal(raw, &head)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(text, format) {
		return File{}, fmt.Errorf("line %d: it is not a whole plan: %w", 1+bytes.Count(raw[:broken.Offset], []byte("\n")), err)
	}
	switch {
	case err != nil || head.Format != format:
		return File{}, errNoPlan
	case head.Version != version:
		return File{}, fmt.Errorf("the plan has version %d, and this release reads version %d", head.Version, version)
	}
	if err := json.Unmarshal(raw, &f); err != nil {
		return File{}, fmt.Errorf("the plan is damaged: %w", err)
	}
	if err := CheckArgs(f.Args); err != nil {
		return File{}, fmt.Errorf("the plan is damaged: %w", err)
	}
	seen := map[string]bool{}
	for _, device := range f.Devices {
		if seen[device.ID] {
			return File{}, fmt.Errorf("the plan is damaged: it has %q twice", device.ID)
		}
		seen[device.ID] = true
	}
	return f, nil
}
