package cisco

import (
	"strings"
	"unicode/utf8"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

const (
	bannerPattern = "ban/ner m/otd|l/ogin|e/xec|i/ncoming|s/lip-ppp|p/rompt-timeout|c/onfig-save"
	// endOfText is IOS's own delimiter, which it prints as ^C.
	endOfText = "\x03"
	// nexusDelimiters mean nothing to the NX-OS CLI or to Tcl.
	nexusDelimiters = "^@#~=+_:*,/"
)

// banner is a banner, cut from a text.
type banner struct {
	command, body string
	closed        bool
	trailer       string // what follows the closing delimiter on its line
	rest          string // the text after that line
	lines         int    // how many lines it took after its first
}

// cutBanner reads the banner that starts on a line, if one does, and may go on in the text after it.
func cutBanner(line, after string) (banner, bool) {
	if start := strings.TrimSpace(line); len(start) < 3 || !strings.EqualFold(start[:3], "ban") {
		return banner{}, false
	}
	w := conftree.Keywords(line)
	if !w.Like(bannerPattern) {
		return banner{}, false
	}
	b := banner{command: expand(w[0]+" "+w[1], bannerPattern), rest: after}
	opening := strings.TrimSuffix(conftree.SkipWords(line, 2), "\r")
	if opening == "" {
		return b, true
	}
	_, size := utf8.DecodeRuneInString(opening)
	if strings.HasPrefix(opening, "^C") && !strings.HasSuffix(strings.TrimSpace(opening), "^") &&
		(strings.Contains(opening[2:], "^C") || strings.Contains(after, "^C")) {
		size = len("^C")
	}
	delimiter, first := opening[:size], opening[size:]
	if b.body, b.trailer, b.closed = strings.Cut(first, delimiter); b.closed {
		return b, true
	}
	more, tail, closed := strings.Cut(after, delimiter)
	b.trailer, b.rest, _ = strings.Cut(tail, "\n")
	b.closed, b.lines = closed, strings.Count(more, "\n")+1
	b.body = strings.ReplaceAll(more, "\r\n", "\n")
	if end := strings.LastIndexByte(b.body, '\n'); strings.TrimSpace(b.body[end+1:]) == "" {
		b.body = b.body[:max(end, 0)]
	}
	if strings.TrimSpace(first) != "" {
		b.body = strings.TrimSuffix(first+"\n"+b.body, "\n")
	}
	return b, true
}

// Whole returns a command with its body, between delimiters that the body does not hold.
func (s Syntax) Whole(command drivers.Command) string {
	if !command.HasBody {
		return command.Text
	}
	return delimit(command.Text, command.Body, s.delimiter(command.Body))
}

func delimit(line, body, delimiter string) string {
	return line + " " + delimiter + "\n" + body + "\n" + delimiter
}

// delimiter returns one that can enclose a body, or "".
func (s Syntax) delimiter(body string) string {
	if !s.nexus {
		return endOfText
	}
	for _, r := range nexusDelimiters {
		if !strings.ContainsRune(body, r) {
			return string(r)
		}
	}
	return ""
}
