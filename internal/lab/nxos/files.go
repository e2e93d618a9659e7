package nxos

import (
	"fmt"
	"strings"

	"goproxy/internal/lab/internal/cisco"
)

const (
	flashSize = 1950945280
	copied    = "Copy complete, now saving to disk (please wait)...\nCopy complete.\n"

	errNoFile cisco.Failure = "No such file or directory"
)

func fileCommands() []cisco.Command {
	return []cisco.Command{
		{Pattern: "copy running-config startup-config", Run: func(s *cisco.Session, _ []string) (cisco.Reply, error) {
			s.Save()
			return cisco.Say("[" + strings.Repeat("#", 40) + "] 100%\n" + copied)
		}},
		{Pattern: "copy running-config WORD", Run: func(s *cisco.Session, words []string) (cisco.Reply, error) {
			return writeFile(s, words[2], printConfig(s.State), copied)
		}},
		{Pattern: "copy WORD running-config", Run: mergeFile},
		{Pattern: "delete WORD [ no-prompt ]", Run: deleteFile},
		{Pattern: "dir [ WORD ]", Run: dir},
		{Pattern: "show file WORD", Run: func(s *cisco.Session, words []string) (cisco.Reply, error) {
			text, err := readFile(s, words[2])
			return cisco.Reply{Text: text}, err
		}},
	}
}

func readFile(s *cisco.Session, path string) (string, error) {
	text, err := s.File(path)
	if err != nil {
		return "", errNoFile
	}
	return text, nil
}

func writeFile(s *cisco.Session, path, text, done string) (cisco.Reply, error) {
	if _, err := s.File(path); err == nil && !s.Confirm("Warning: There is already a file existing with this name. Do you want to overwrite (y/n)?[n] ") {
		return cisco.Say("")
	}
	s.Flash[cisco.FileName(path)] = text
	return cisco.Say(done)
}

func mergeFile(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readFile(s, words[1])
	if err != nil {
		return cisco.Reply{}, err
	}
	var out strings.Builder
	for _, r := range s.Config.Load(text) {
		out.WriteString("Syntax error while parsing '" + r.Line + "'\n\n")
	}
	s.Install(s.Config)
	return cisco.Say(out.String() + copied)
}

func deleteFile(s *cisco.Session, words []string) (cisco.Reply, error) {
	name := cisco.FileName(words[1])
	_, err := readFile(s, name)
	if err == nil && (len(words) > 2 || s.Confirm(`Do you want to delete "/`+name+`" ? (yes/no/abort)   [y] `)) {
		delete(s.Flash, name)
	}
	return cisco.Reply{}, err
}

func dir(s *cisco.Session, words []string) (cisco.Reply, error) {
	wanted := cisco.FileName(strings.Join(words[1:], ""))
	if _, err := readFile(s, wanted); wanted != "" && err != nil {
		return cisco.Reply{}, err
	}
	var out strings.Builder
	used := 0
	for _, name := range s.FileNames() {
		if used += len(s.Flash[name]); wanted == "" || wanted == name {
			fmt.Fprintf(&out, "%11d    %s  %s\n", len(s.Flash[name]), s.Booted.UTC().Format("Jan 02 15:04:05 2006"), name)
		}
	}
	return cisco.Say(fmt.Sprintf("%s\nUsage for bootflash://sup-local\n%11d bytes used\n%11d bytes free\n%11d bytes total\n",
		&out, used, flashSize-used, flashSize))
}
