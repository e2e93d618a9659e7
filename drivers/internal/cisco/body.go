package cisco

import (
	"slices"
	"strings"
	"unicode/utf8"

	"goproxy/drivers"
	"goproxy/internal/lazy"
	"goproxy/netconfig/conftree"
)

// Form is the way in which a command's body is enclosed.
type Form int

// The forms of a body. Only NX-OS has a Job, and only IOS the three before it.
const (
	NoBody      Form = iota
	Delimited        // a banner or its like, between two of a character
	Macro            // a smartport macro, up to @
	Script           // an auto smartport macro, in braces
	Certificate      // hex, up to quit
	Job              // the commands of a scheduler job, up to end-job
)

const (
	bannerPattern = "ban/ner m/otd|l/ogin|e/xec|i/ncoming|s/lip-ppp|p/rompt-timeout|c/onfig-save"
	// endOfText is IOS's own delimiter, which it prints as ^C.
	endOfText = "\x03"
	// nexusDelimiters mean nothing to the NX-OS CLI or to Tcl.
	nexusDelimiters = "^@#~=+_:*,/"
)

var certificateLine = lazy.Regexp(`(?i)^certificate( +(ca|self-signed|rollover|ra-\w+))* +[0-9a-f]+$`)

// FormOf returns the form of the body that follows a line.
func FormOf(line string) Form {
	form, _ := headOf(line)
	return form
}

// headOf also returns a pattern for the words that name the command.
func headOf(line string) (Form, string) {
	line = strings.TrimSpace(line)
	var delimited []string
	switch strings.ToLower(line[:min(3, len(line))]) { // most lines need no closer look
	case "ban":
		delimited = []string{bannerPattern, "banner text|title"}
	case "aaa":
		delimited = []string{"aaa authe/ntication ban/ner|fail/-message"}
	case "men", "vac", "ref":
		delimited = []string{"menu * title|prompt", "vacant-message|refuse-message"}
	case "mac":
		if w := conftree.Keywords(line); w.Like("macr/o n/ame * $") {
			return Macro, "macr/o n/ame *"
		} else if w.Like("macr/o auto exec/ute *") && strings.Contains(line, "{") {
			return Script, "macr/o auto exec/ute"
		}
	case "cer":
		if certificateLine().MatchString(line) {
			return Certificate, "certificate"
		}
	case "sch":
		if pattern := "sch/eduler j/ob n/ame * $"; conftree.Keywords(line).Like(pattern) {
			return Job, pattern
		}
	}
	for _, pattern := range delimited {
		if conftree.Keywords(line).Like(pattern) {
			return Delimited, pattern
		}
	}
	return NoBody, ""
}

// block is a command with its body, cut from a text.
type block struct {
	form          Form
	command, body string
	closed        bool
	trailer       string // what follows the end of the body on its line
	rest          string // the text after that line
	lines         int    // how many lines it took after its first
}

// cutBlock reads the block that starts on a line, if one does, and may go on in the text after it.
func cutBlock(line, after string) (block, bool) {
	form, pattern := headOf(line)
	if form == NoBody {
		return block{}, false
	}
	b := block{form: form, command: conftree.Expand(tidy(line), pattern), rest: after}
	switch form {
	case Delimited:
		n := conftree.Keywords(line).Match(pattern)
		b.command = strings.Join(strings.Fields(b.command)[:n], " ")
		b.cutDelimited(strings.TrimSuffix(conftree.SkipWords(line, n), "\r"))
	case Macro:
		b.cutAt("", strings.IndexByte(after, '@'), 1)
	case Script:
		head, first, _ := strings.Cut(line, "{")
		b.command = conftree.Expand(tidy(head), pattern) + " {"
		if end := closingBrace(first + "\n" + after); end >= 0 && end < len(first) {
			b.body, b.trailer, b.closed = strings.TrimSpace(first[:end]), first[end+1:], true
		} else {
			b.cutAt(strings.TrimSpace(first), end-len(first)-1, 1)
		}
	case Certificate:
		b.body = inRows(strings.Join(b.cutLines("quit $"), " "))
	default:
		b.body = strings.Join(commandsIn(strings.Join(b.cutLines("end-job|exit $"), "\n")), "\n")
	}
	return b, true
}

// cut is cutBlock for the forms that a platform has. To the other, their bodies would be commands.
func (s Syntax) cut(line, after string) (block, bool) {
	b, ok := cutBlock(line, after)
	return b, ok && (conftree.Keywords(b.command).Like(bannerPattern) || s.nexus == (b.form == Job))
}

func tidy(line string) string { return strings.Join(strings.Fields(line), " ") }

func (b *block) cutDelimited(opening string) {
	if opening == "" {
		return
	}
	_, size := utf8.DecodeRuneInString(opening)
	if strings.HasPrefix(opening, "^C") && !strings.HasSuffix(strings.TrimSpace(opening), "^") &&
		(strings.Contains(opening[2:], "^C") || strings.Contains(b.rest, "^C")) {
		size = len("^C")
	}
	delimiter, first := opening[:size], opening[size:]
	if b.body, b.trailer, b.closed = strings.Cut(first, delimiter); !b.closed {
		b.cutAt(first, strings.Index(b.rest, delimiter), size)
	}
}

// cutAt takes the body from the end of its first line up to a mark of some size. A negative place stands for none.
func (b *block) cutAt(first string, at, size int) {
	if b.closed = at >= 0; !b.closed {
		return
	}
	more := b.rest[:at]
	b.trailer, b.rest, _ = strings.Cut(b.rest[at+size:], "\n")
	b.body, b.lines = strings.ReplaceAll(more, "\r\n", "\n"), strings.Count(more, "\n")+1
	if end := strings.LastIndexByte(b.body, '\n'); strings.TrimSpace(b.body[end+1:]) == "" {
		b.body = b.body[:max(end, 0)]
	}
	if strings.TrimSpace(first) != "" {
		b.body = strings.TrimSuffix(first+"\n"+b.body, "\n")
	}
}

// cutLines takes lines up to one that fits a pattern, and returns those before it.
func (b *block) cutLines(end string) (lines []string) {
	for b.rest != "" {
		var line string
		line, b.rest, _ = strings.Cut(b.rest, "\n")
		b.lines++
		if b.closed = conftree.Keywords(line).Like(end); b.closed {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

// closingBrace returns the place of the brace that closes one before the text, or -1.
func closingBrace(text string) int {
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// commandsIn returns the commands of NX-OS in a text. A ';' parts two if a space is before it, and no quote is open.
func commandsIn(text string) []string {
	var commands []string
	for line := range strings.Lines(text) {
		start, quoted := 0, false
		for i := range len(line) {
			if quoted = quoted != (line[i] == '"'); !quoted && strings.HasPrefix(line[i:], " ;") {
				commands, start = append(commands, strings.TrimSpace(line[start:i])), i+len(" ;")
			}
		}
		commands = append(commands, strings.TrimSpace(line[start:]))
	}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// inRows lays hex out as IOS prints it.
func inRows(hex string) string {
	const wordSize, rowSize = 8, 64
	var rows strings.Builder
	for i, digit := range strings.ToUpper(strings.Join(strings.Fields(hex), "")) {
		if i%rowSize == 0 {
			rows.WriteString("\n  ")
		} else if i%wordSize == 0 {
			rows.WriteByte(' ')
		}
		rows.WriteRune(digit)
	}
	return strings.TrimPrefix(rows.String(), "\n")
}

// Whole returns a command with its body, as a config file holds it.
func (s Syntax) Whole(command drivers.Command) string {
	if !command.HasBody {
		return command.Text
	}
	return enclose(command.Text, command.Body, s.delimiter(command.Body))
}

// enclose uses the delimiter only for a body that needs one.
func enclose(line, body, delimiter string) string {
	switch FormOf(line) {
	case Delimited:
		return line + " " + delimiter + "\n" + body + "\n" + delimiter
	case Macro:
		return line + "\n" + body + "\n@"
	case Script:
		return line + "\n" + body + "\n}"
	case Certificate:
		return line + "\n" + body + "\n  \tquit"
	case Job:
		return line + "\n" + body + "\n\nend-job"
	default:
		return line
	}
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
