package sshcli

import (
	"bytes"
	"strings"

	"goproxy/internal/lazy"
)

// maxPrompt is the length beyond which a line is neither a prompt nor a question.
const maxPrompt = 512

var (
	// The groups are the hostname, the mode and the mark. A supervisor's slot is no mode.
	promptPattern = lazy.Regexp(`^([^\s()#>%!][^()#>]*)(?:\(s\d\))?(?:\(vrf:[^()]*\))?(?:\((.+)\))?([#>]) ?$`)
	// The last two are a pager and a Unix shell.
	questionPattern = lazy.Regexp(`(?i)(\[confirm\]|[\[(] ?y(es)?\]?/\[?n.*|\?|\]:|password:|--More--|\]\$) *$`)
	// invitationPattern is how the switch asks for multi-line input, after which it shows no prompt.
	invitationPattern = lazy.Regexp(`^Enter .*'EOF' on its own line`)
)

// prompt is a line such as "sw1(config-s-goprox-if-Et1)#".
type prompt struct {
	hostname   string
	mode       string // empty in exec mode
	privileged bool
}

func parsePrompt(line []byte) (prompt, bool) {
	if len(line) > maxPrompt {
		return prompt{}, false
	}
	parts := promptPattern().FindSubmatch(line)
	if parts == nil {
		return prompt{}, false
	}
	return prompt{hostname: string(parts[1]), mode: string(parts[2]), privileged: parts[3][0] == '#'}, true
}

func (p prompt) inSession() bool { return strings.HasPrefix(p.mode, "config-s-") }

// screen is what the switch has printed since a line was typed.
type screen []byte

// lastLine splits off what follows the last line break. So that a long reply costs
// linear time, it takes no more of that line than shows it to be no prompt.
func (s screen) lastLine() (above screen, line []byte) {
	start := max(len(s)-maxPrompt-1, 0)
	start += bytes.LastIndexByte(s[start:], '\n') + 1
	return s[:start], s[start:]
}

// lastWholeLine is lastLine for a screen that ends in a line break. Any other has none.
func (s screen) lastWholeLine() (above screen, line []byte) {
	if rest, ok := bytes.CutSuffix(s, []byte("\n")); ok {
		return screen(rest).lastLine()
	}
	return s, nil
}

func (s screen) invitesInput() bool {
	_, line := s.lastWholeLine()
	return invitationPattern().Match(line)
}

// question returns the last line, if that seems to wait for an answer.
func (s screen) question() string {
	if _, line := s.lastLine(); len(line) <= maxPrompt && questionPattern().Match(line) {
		return strings.TrimSpace(string(line))
	}
	return ""
}

// provedBy reports whether the screen ends in a prompt, the comment typed at it, and
// another prompt. It returns that one, and the output above them.
func (s screen) provedBy(comment string) (output string, p prompt, ok bool) {
	above, line := s.lastLine()
	if p, ok = parsePrompt(line); !ok {
		return "", prompt{}, false
	}
	above, line = above.lastWholeLine()
	line, echoed := bytes.CutSuffix(line, []byte(comment))
	if _, ok = parsePrompt(line); !ok || !echoed {
		return "", prompt{}, false
	}
	// Typed too early, the comment is also echoed in the middle of the output.
	return strings.Replace(string(above), comment+"\n", "", 1), p, true
}

// isEcho reports whether a terminal would show typed as shown. Spaces do not count,
// since they also stand for tabs and line wraps.
func isEcho(shown, typed string) bool {
	return shown == typed || visible(shown) == visible(typed)
}

func visible(text string) string {
	return strings.NewReplacer("^\b", "", "^I", "", " ", "", "\t", "").Replace(text)
}

// withoutSecondEcho drops the prompt and line that a switch which has fallen behind shows again.
func withoutSecondEcho(output, typed string) string {
	first, rest, _ := strings.Cut(output, "\n")
	if shown, ok := strings.CutSuffix(first, typed); ok {
		if _, ok := parsePrompt([]byte(shown)); ok {
			return rest
		}
	}
	return output
}

// refusalIn returns the reason if output refuses its command. Errors start with "% ", and have no
// fixed list. But so may a banner's line, so amid the data that a command prints, none is an error.
func refusalIn(output string, isData bool) (reason string, refused bool) {
	if isData {
		output = strings.Trim(withoutWarnings(output), "\n")
		if !strings.HasPrefix(output, "% ") {
			output = output[strings.LastIndexByte(output, '\n')+1:]
		}
	}
	var reasons []string
	for line := range strings.Lines(output) {
		if text, ok := strings.CutPrefix(line, "% "); ok {
			reasons = append(reasons, strings.TrimSpace(text))
		}
	}
	return strings.Join(reasons, "; "), reasons != nil
}

// remarksIn returns EOS's warnings without their "! ", as eAPI gives them.
func remarksIn(output string) (remarks string, refused bool) {
	_, refused = refusalIn(output, false)
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "! ")); line != "" && !eosLog().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n"), refused
}

// withoutWarnings drops the blank lines and warnings that output starts with.
func withoutWarnings(output string) string {
	for strings.HasPrefix(output, "! ") || strings.HasPrefix(output, "\n") {
		_, output, _ = strings.Cut(output, "\n")
	}
	return output
}
