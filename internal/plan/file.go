package plan

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"goproxy/internal/statedir"
	"goproxy/value"
)

const (
	format  = "goproxy plan"
	version = 1
	// maxSize is the size of the largest file that is read.
	maxSize = 1 << 30
	// headSize is how far into a file the name of its format may stand.
	headSize = 4 << 10
)

type envelope struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// CheckPath refuses to save to a path that has anything but an earlier plan, or an empty file.
func CheckPath(path string) error {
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
	if _, err := Open(path); err != nil {
		return fmt.Errorf("only a plan is overwritten, so remove this file or name another: %w", err)
	}
	return nil
}

// Save writes the whole plan to a file, or leaves what was there.
func (p *Plan) Save(path string) error {
	if p.Configs != nil {
		return ErrOffline
	}
	if err := CheckPath(path); err != nil {
		return err
	}
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		envelope
		*Plan
	}{envelope{format, version}, p})
	if err != nil {
		return err
	}
	return statedir.Replace(path, raw.Bytes())
}

// Open reads a saved plan. Its errors name the path.
func Open(path string) (*Plan, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	p, err := read(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

var errNoPlan = errors.New("it is not a file that 'goproxy plan --save' wrote")

// read refuses what does not start as a plan before it reads the rest.
func read(source io.Reader) (*Plan, error) {
	buffered := bufio.NewReaderSize(source, headSize)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head); !bytes.Contains(head, []byte(strconv.Quote(format))) {
		return nil, errNoPlan
	}
	raw, err := io.ReadAll(io.LimitReader(buffered, maxSize+1))
	if err != nil {
		return nil, err
	}
	return parse(raw)
}

func parse(raw []byte) (p *Plan, _ error) {
	if len(raw) > maxSize {
		return nil, fmt.Errorf("it is larger than %d bytes, which is the limit", maxSize)
	}
	text, err := value.DecodeText(raw)
	if err != nil {
		return nil, err
	}
	raw = []byte(text)
	var head envelope
	err = json.Unmarshal(raw, &head)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(text, format) {
		return nil, fmt.Errorf("line %d: it is not a whole plan: %w", 1+bytes.Count(raw[:broken.Offset], []byte("\n")), err)
	}
	switch {
	case err != nil || head.Format != format:
		return nil, errNoPlan
	case head.Version != version:
		return nil, fmt.Errorf("the plan has version %d, and this release reads version %d", head.Version, version)
	}
	if err := json.Unmarshal(raw, &p); err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	if err := checkArgs(p.Args); err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	seen := map[string]bool{}
	for _, device := range p.Devices {
		if seen[device.ID] {
			return nil, fmt.Errorf("the plan is damaged: it has %q twice", device.ID)
		}
		seen[device.ID] = true
	}
	return p, nil
}
