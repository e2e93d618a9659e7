package cmdpillar

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"goproxy/internal/lazy"
	"goproxy/value"
)

const (
	shell   = "/bin/sh"
	idPlace = "%s"
	// idVariable carries an id into a shell's command, which then never reads it as code.
	idVariable = "GOPROXY_PILLAR_ID"
)

var (
	// plainID matches an id that means only itself, wherever it stands.
	plainID = lazy.Regexp(`^[\pL\pN_.:@+/-]*$`)
	// needsShell matches a command that is more than words and quotes.
	needsShell = lazy.Regexp("[|&;<>()$`*?[#~\n]|^\\w+=")
	// readsAgain matches a command in which quotes nest, or that hands its words to another shell.
	readsAgain = lazy.Regexp("\\$[({]|`|<<|[\\\\$]%s|\\b(eval|ssh|su|\\w*sh\\s+-\\w*c)\\s")
	// startsWord matches a command with a word that the id begins.
	startsWord = lazy.Regexp(`(^|\s)['"]*%s`)
	program    = lazy.Regexp(`^([\w./-]+)(\s|$)`)
)

// command is a command with places for an id.
type command struct {
	text  string
	shell string   // empty if it runs without one
	words []string // if it does
}

// programOf returns the name of a command's program, or "" if that is not plain to see. Any other word may be a credential.
func programOf(text string) string {
	if found := program().FindStringSubmatch(text); found != nil {
		return path.Base(found[1])
	}
	return ""
}

func splitCommand(text string) (command, error) {
	words, err := shellquote.Split(text)
	switch {
	case err != nil:
		return command{}, errors.New("has a quote that is not closed, or ends in a backslash")
	case len(words) == 0:
		return command{}, errors.New("must be a command")
	}
	return command{text: text, words: words}, nil
}

// shellCommand does without the shell on a host that has none, if the command can.
func shellCommand(shell, text string) (command, error) {
	if _, err := os.Stat(shell); err == nil && text != "" {
		return command{text: text, shell: shell}, nil
	}
	if needsShell().MatchString(text) {
		return command{}, fmt.Errorf("needs a shell, and there is no %s; name one program and its arguments", shell)
	}
	return splitCommand(text)
}

// wordsFor returns the program and its arguments for a device.
func (c command) wordsFor(id string) ([]string, error) {
	isPlain := plainID().MatchString(id)
	switch {
	case id == "." || slices.Contains(strings.Split(id, "/"), ".."):
		return nil, errors.New("this id cannot stand in a command, where its dots could lead to another folder")
	case strings.IndexAny(id, "-/") == 0 && startsWord().MatchString(c.text):
		return nil, errors.New("this id cannot start a word of the command, which would take it for an option or a path")
	case !isPlain && readsAgain().MatchString(c.text):
		return nil, errors.New("this id has a character that a shell takes for code, and the command nests quotes or shells; move it into a script that takes the id as an argument")
	case c.shell == "":
		return value.Map(c.words, func(word string) string { return strings.ReplaceAll(word, idPlace, id) }), nil
	case isPlain:
		return []string{c.shell, "-c", strings.ReplaceAll(c.text, idPlace, id)}, nil
	}
	return []string{c.shell, "-c", withVariable(c.text)}, nil
}

// withVariable puts idVariable for each place, quoted as that place needs.
func withVariable(text string) string {
	const reference = "${" + idVariable + "}"
	var (
		out   strings.Builder
		quote byte
	)
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case strings.HasPrefix(text[i:], idPlace):
			out.WriteString(map[byte]string{0: `"` + reference + `"`, '"': reference, '\'': `'"` + reference + `"'`}[quote])
			i++
			continue
		case char == '\\' && quote != '\'' && i+1 < len(text):
			out.WriteByte(char)
			i++
		case char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
