package cisco

import (
	"strings"

	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// checkBlock refuses a body that has no end, or that the device may end sooner than we do: it would run the rest.
func (p *splitter) checkBlock(b block) error {
	switch {
	case !b.closed:
		return parse.Refuse(p.number, "the text of %q must %s", b.command, [...]string{
			Delimited: "stand between two of the same delimiter", Macro: "end with '@'", Script: "end with '}'",
			Certificate: "end with a line that reads quit", Job: "end with a line that reads end-job or exit",
		}[b.form])
	case strings.TrimSpace(b.trailer) != "" && b.form == Delimited:
		return parse.Refuse(p.number+b.lines, "the text of %q holds its own delimiter; choose another", b.command)
	case strings.TrimSpace(b.trailer) != "":
		return parse.Refuse(p.number+b.lines, "the text of %q ends in the middle of this line", b.command)
	case b.form == Delimited && p.delimiter(b.body) == "":
		return parse.Refuse(p.number, "the text of %q must leave one of %s free as a delimiter", b.command, nexusDelimiters)
	case b.form == Certificate && strings.Trim(b.body, "0123456789ABCDEF \n") != "":
		return parse.Refuse(p.number, "the text of %q must be in hex, up to a line that reads quit", b.command)
	}
	for line := range strings.SplitSeq(b.body, "\n") {
		// A semicolon that ends a word is prose.
		if err := p.checkCharacters(strings.ReplaceAll(line, ";", ""), p.number); err != nil {
			return err
		}
		switch {
		case b.form == Job && leavesJob(line):
			return parse.Refuse(p.number, "%q would end the text of %q early; close that with a line that reads end-job", line, b.command)
		case b.form == Script && hidesBrace(line):
			return parse.Refuse(p.number, "IOS may end the text of %q elsewhere, since %q has a lone brace beside a quote, '\\' or '#'", b.command, line)
		case b.form == Delimited && p.nexus && (strings.Contains(" "+line, " ;") || strings.Contains(line, "\t;")):
			return parse.Refuse(p.number, "NX-OS may take a lone ';' in the text of %q for the start of another command", b.command)
		}
	}
	return nil
}

func leavesJob(line string) bool {
	for part := range strings.SplitSeq(line, ";") {
		if conftree.Keywords(part).Like("e/xit|e/nd-job|pop", "sch/eduler j/ob|s/chedule") {
			return true
		}
	}
	return false
}

// hidesBrace reports whether a line has a brace without its partner, which IOS's shell may not count.
func hidesBrace(line string) bool {
	return strings.Count(line, "{") != strings.Count(line, "}") && strings.ContainsAny(line, "\"'`\\#")
}

// withoutAliasedCommands hides the ';' between the commands of an alias, which [Syntax.Sendable] judges.
func (s Syntax) withoutAliasedCommands(line string) string {
	if name, _ := s.aliasIn(line); name != "" && !strings.Contains(name, ";") {
		return strings.ReplaceAll(line, ";", "")
	}
	return line
}
