package ios

import (
	"cmp"
	"crypto/md5" //nolint:gosec // The switch's checksum is MD5.
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/syntax"
)

const (
	flashSize = 6286540800
	running   = "running-config"
	startup   = "startup-config"
	saved     = "Building configuration...\n[OK]\n"
)

func fileCommands() []cisco.Command {
	return []cisco.Command{
		{Pattern: "write [ memory ]", Run: func(s *cisco.Session, _ []string) (cisco.Reply, error) { s.Save(); return cisco.Say(saved) }},
		{Pattern: "copy WORD WORD", Run: copyFile},
		{Pattern: "delete [ /force ] WORD", Run: deleteFile},
		{Pattern: "dir [ WORD ]", Run: dir},
		{Pattern: "more WORD", Run: more},
		{Pattern: "verify /md5 WORD", Run: verify},
	}
}

// resolve spells out a path that names a config.
func resolve(path string) string {
	for system, name := range map[string]string{"system:": running, "nvram:": startup} {
		if short := strings.TrimPrefix(path, system); len(short) > 2 && strings.HasPrefix(name, short) {
			return name
		}
	}
	return path
}

func readFile(s *cisco.Session, path string) (string, error) {
	switch resolve(path) {
	case running:
		return printConfig(s.State), nil
	case startup:
		return s.Saved, nil
	case "null:":
		return "", nil
	}
	text, err := s.File(path)
	if err != nil {
		return "", cisco.Failure("%Error opening " + path + " (No such file or directory)")
	}
	return text, nil
}

func isQuiet(s *cisco.Session) bool { return s.Config.Has("file prompt quiet") }

// askName lets the user change a file's name.
func askName(s *cisco.Session, verb, name string) (string, bool) {
	if isQuiet(s) {
		return name, true
	}
	answer, ok := s.Ask(verb + " filename [" + name + "]? ")
	return cmp.Or(answer, name), ok
}

func copyFile(s *cisco.Session, words []string) (cisco.Reply, error) {
	target, ok := askName(s, "Destination", cisco.FileName(resolve(words[2])))
	if !ok {
		return cisco.Say("")
	}
	text, err := readFile(s, words[1])
	if err != nil {
		return cisco.Reply{}, err
	}
	var out strings.Builder
	switch _, exists := s.Flash[target]; {
	case target == startup:
		s.Saved = text
		return cisco.Say(saved)
	case target == running:
		for _, r := range s.Config.Load(text) {
			out.WriteString(r.Line + "\n" + explain(r.Err, r.Line, 0))
		}
		s.Install(s.Config)
	case strings.ContainsAny(target, ":/"):
		return cisco.Reply{}, cisco.Failure("%Error opening " + words[2] + " (No such device)")
	case exists && !isQuiet(s) && !s.Confirm("%Warning:There is a file already existing with this name \nDo you want to over write? [confirm]"):
		return cisco.Say("")
	default:
		s.Flash[target] = text
	}
	return cisco.Say(fmt.Sprintf("%s%d bytes copied in 0.100 secs (%d bytes/sec)\n", &out, len(text), len(text)*10))
}

func deleteFile(s *cisco.Session, words []string) (cisco.Reply, error) {
	name, ok := cisco.FileName(words[len(words)-1]), true
	if !slices.Contains(words, "/force") {
		name, ok = askName(s, "Delete", name)
		ok = ok && (isQuiet(s) || s.Confirm("Delete bootflash:/"+name+"? [confirm]"))
	}
	if !ok {
		return cisco.Say("")
	}
	if _, err := s.File(name); err != nil {
		return cisco.Reply{}, cisco.Failure("%Error deleting bootflash:/" + name + " (No such file or directory)")
	}
	delete(s.Flash, name)
	return cisco.Say("")
}

func dir(s *cisco.Session, words []string) (cisco.Reply, error) {
	path := cmp.Or(syntax.After(words, "dir"), "flash:")
	wanted := cisco.FileName(path)
	if _, err := readFile(s, path); wanted != "" && err != nil {
		return cisco.Reply{}, err
	}
	var out strings.Builder
	system, _, _ := strings.Cut(path, ":")
	fmt.Fprintf(&out, "Directory of %s:/%s\n\n", system, wanted)
	free := int64(flashSize)
	for i, name := range s.FileNames() {
		size := len(s.Flash[name])
		if free -= int64(size); wanted == "" || wanted == name {
			fmt.Fprintf(&out, "%5d  -rw- %16d  %s  %s\n", i+11, size, s.Booted.UTC().Format("Jan 2 2006 15:04:05 -07:00"), name)
		}
	}
	return cisco.Say(fmt.Sprintf("%s\n%d bytes total (%d bytes free)\n", &out, int64(flashSize), free))
}

func more(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readFile(s, words[1])
	return cisco.Reply{Text: text}, err
}

func verify(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readFile(s, words[2])
	sum := md5.Sum([]byte(text)) //nolint:gosec // The switch's checksum is MD5.
	return cisco.Reply{Text: fmt.Sprintf(".Done!\nverify /md5 (%s) = %x\n\n", words[2], sum)}, err
}
