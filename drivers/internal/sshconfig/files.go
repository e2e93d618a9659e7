package sshconfig

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"
	"github.com/kevinburke/ssh_config"

	"goproxy/internal/lazy"
)

// listLine finds the directives that have several words. The library gets them as the value of listKey, because it
// would lose their quotes, let ? match nothing, take "Match host a exec b" for three names, and hide what it includes.
var listLine = lazy.Regexp(`(?im)^[ \t]*(host|match|include|(?:user|global)knownhostsfile)[ \t=]+`)

const listKey = "_list"

// A directive is one line of a file.
type directive struct {
	name  string // as it is written
	key   string // in lower case
	words []string
	place string
}

// fault never quotes the value, since a command may hold a password.
func (d directive) fault(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", d.place, d.name, fmt.Errorf(format, args...))
}

// Files parses a file once for all the devices that name it, and again if it changes.
// The zero value is ready, and it is safe for concurrent use.
type Files struct {
	mu     sync.Mutex
	byPath map[string]parsed
}

type parsed struct {
	text       string
	directives []directive
}

func (f *Files) read(path string) ([]directive, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.byPath[path]; known.text == string(text) {
		return known.directives, nil
	}
	directives, err := parse(path, string(text))
	if err != nil {
		return nil, err
	}
	if f.byPath == nil {
		f.byPath = map[string]parsed{}
	}
	f.byPath[path] = parsed{string(text), directives}
	return directives, nil
}

func parse(path, text string) (directives []directive, _ error) {
	// The library drops a last line that has no line break.
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text) + "\n"
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s is not text in UTF-8", path)
	}
	config, err := ssh_config.DecodeBytes([]byte(listLine().ReplaceAllString(text, listKey+" $1 ")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(config.Hosts) > 1 {
		return nil, fmt.Errorf("%s: a Host line has no value", path)
	}
	for _, node := range config.Hosts[0].Nodes {
		line, ok := node.(*ssh_config.KV)
		if !ok {
			continue
		}
		d := directive{name: line.Key, words: []string{line.Value}, place: fmt.Sprintf("%s:%d", path, line.Pos().Line)}
		if line.Key == listKey {
			var rest string
			d.name, rest, _ = strings.Cut(line.Value, " ")
			if d.words, err = shellquote.Split(rest); err != nil {
				return nil, d.fault("%w", err)
			}
		}
		if d.key = strings.ToLower(d.name); len(d.words) == 0 || d.words[0] == "" {
			return nil, d.fault("has no value")
		}
		directives = append(directives, d)
	}
	return directives, nil
}
