package nxos

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
)

const (
	maxCheckpoints = 10
	checkpointMark = "!Command: Checkpoint cmd vdc 1"

	errNoPatch       cisco.Failure = "ERROR: Rollback patch computation failed due to the following reason(s)\n"
	errNotCheckpoint cisco.Failure = errNoPatch + "The checkpoint file was not created using checkpoint CLI"
	errNoCheckpoint  cisco.Failure = "ERROR: Checkpoint not found"
	errNotPending    cisco.Failure = "ERROR: No configure replace is waiting for a commit"
	errPending       cisco.Failure = "ERROR: A configure replace with commit-timeout is in progress"

	advisory = "ADVISORY: Rollback operation started...\nModifying running configuration from another VSH terminal in parallel\n" +
		"is not recommended, as this may lead to Rollback failure.\n\n"
)

func configCommands() []cisco.Command {
	return []cisco.Command{
		{Pattern: "configure [ terminal ]", Run: func(s *cisco.Session, _ []string) (cisco.Reply, error) {
			s.Configure()
			return cisco.Say("Enter configuration commands, one per line. End with CNTL/Z.\n")
		}},
		{Pattern: "end", Run: func(*cisco.Session, []string) (cisco.Reply, error) { return cisco.Say("") }},
		{Pattern: "[ no ] terminal dont-ask", Run: func(s *cisco.Session, words []string) (cisco.Reply, error) {
			s.DontAsk = words[0] != "no"
			return cisco.Say("")
		}},
		{Pattern: "checkpoint file WORD", Run: checkpointToFile},
		{Pattern: "checkpoint WORD [ description TEXT ]", Run: checkpoint},
		{Pattern: "no checkpoint WORD", Run: dropCheckpoint},
		{Pattern: "show checkpoint summary", Run: listCheckpoints},
		{Pattern: "show checkpoint WORD", Run: func(s *cisco.Session, words []string) (cisco.Reply, error) {
			text, err := readCheckpoint(s, "checkpoint", words[2])
			return cisco.Reply{Text: text}, err
		}},
		{Pattern: "rollback running-config file|checkpoint WORD [ atomic ] [ verbose ]", Run: rollback},
		{Pattern: "show diff rollback-patch running-config file|checkpoint WORD", Run: showPatch},
		{Pattern: "show diff rollback-patch file|checkpoint WORD running-config", Run: showPatch},
		{Pattern: "show diff rollback-patch file|checkpoint WORD file|checkpoint WORD", Run: showPatch},
		{Pattern: "configure replace commit|abort", Run: endTimer},
		{Pattern: "configure replace WORD [ show-patch ] [ verbose ] [ commit-timeout 30-3600 ]", Run: replace},
		{Pattern: "show config-replace status", Run: showReplaceStatus},
	}
}

func printCheckpoint(s *cisco.Session) string {
	return "\n" + checkpointMark + "\n!Time: " + s.Now().UTC().Format(time.ANSIC) + "\n\n" + printLines(s.Config)
}

func checkpointToFile(s *cisco.Session, words []string) (cisco.Reply, error) {
	return writeFile(s, words[2], printCheckpoint(s), "Done\n")
}

func checkpoint(s *cisco.Session, words []string) (cisco.Reply, error) {
	switch {
	case s.Checkpoints[words[1]] != "":
		return cisco.Reply{}, cisco.Failure("ERROR: Checkpoint name already exists")
	case len(s.Checkpoints) >= maxCheckpoints:
		return cisco.Reply{}, cisco.Failure("ERROR: Checkpoints limit reached")
	}
	s.Checkpoints[words[1]] = printCheckpoint(s)
	return cisco.Say("Done\n")
}

func dropCheckpoint(s *cisco.Session, words []string) (cisco.Reply, error) {
	_, err := readCheckpoint(s, "checkpoint", words[2])
	delete(s.Checkpoints, words[2])
	return cisco.Reply{Text: "Done\n"}, err
}

func listCheckpoints(s *cisco.Session, _ []string) (cisco.Reply, error) {
	var out strings.Builder
	for i, name := range slices.Sorted(maps.Keys(s.Checkpoints)) {
		out.WriteString(strconv.Itoa(i+1) + ") " + name + ":\n")
	}
	return cisco.Say("User Checkpoint Summary\n" + strings.Repeat("-", 80) + "\n" + out.String())
}

func readCheckpoint(s *cisco.Session, kind, name string) (string, error) {
	if kind == "checkpoint" {
		if text, ok := s.Checkpoints[name]; ok {
			return text, nil
		}
		return "", errNoCheckpoint
	}
	text, err := readFile(s, name)
	if err == nil && !strings.Contains(text, checkpointMark) {
		err = errNotCheckpoint
	}
	return text, err
}

func rollback(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readCheckpoint(s, words[2], words[3])
	if err != nil {
		return cisco.Reply{}, cisco.Failure(advisory + err.Error())
	}
	config, refused := s.Parse(text)
	if len(refused) > 0 {
		return cisco.Reply{}, cisco.Failure(advisory + "Syntax error while parsing '" + refused[0].Line + "'\n\nRollback failed." + ciscoconfig.Note(refused[0].Err))
	}
	s.Install(config)
	return cisco.Say(advisory + "Collecting Running-Config\nGenerating Rollback Patch\nExecuting Rollback Patch\n\nRollback completed successfully.\n")
}

func patch(from, to *ciscoconfig.Node) string {
	return from.Missing(to, ciscoconfig.Negate) + to.Missing(from, func(line string) string { return line })
}

func showPatch(s *cisco.Session, words []string) (cisco.Reply, error) {
	var configs []*ciscoconfig.Node
	for rest := words[3:]; len(rest) > 0; rest = rest[1:] {
		config := s.Config
		if rest[0] != "running-config" {
			text, err := readCheckpoint(s, rest[0], rest[1])
			if err != nil {
				return cisco.Reply{}, err
			}
			config, _ = s.Parse(text)
			rest = rest[1:]
		}
		configs = append(configs, config)
	}
	if lines := patch(configs[0], configs[1]); lines != "" {
		return cisco.Say("#Generating Rollback Patch\n\n!!\n!\n" + lines)
	}
	return cisco.Say("#Generating Rollback Patch\nRollback Patch is Empty\n")
}

func replace(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readFile(s, words[2])
	if err != nil {
		return cisco.Reply{}, err
	}
	config, refused := s.Parse(text)
	switch {
	case len(refused) > 0:
		return cisco.Reply{}, cisco.Failure("Syntax error while parsing '" + refused[0].Line + "'\n\nConfigure replace failed." + ciscoconfig.Note(refused[0].Err))
	case slices.Contains(words, "show-patch"):
		return cisco.Say(patch(s.Config, config))
	case s.Revert != nil:
		return cisco.Reply{}, errPending
	}
	if seconds, err := strconv.Atoi(words[len(words)-1]); err == nil && len(words) > 3 {
		s.Arm(time.Duration(seconds) * time.Second)
	}
	s.Replace(config)
	return cisco.Say("Collecting Running-Config\nGenerating Rollback Patch\nExecuting Rollback Patch\n\nConfigure replace completed successfully.\n")
}

// endTimer ends the wait for a commit, one way or the other.
func endTimer(s *cisco.Session, words []string) (cisco.Reply, error) {
	if s.Revert == nil {
		return cisco.Reply{}, errNotPending
	}
	if words[2] == "abort" {
		s.Install(s.Revert.To)
	}
	s.Revert = nil
	return cisco.Say("")
}

func showReplaceStatus(s *cisco.Session, _ []string) (cisco.Reply, error) {
	if s.Revert == nil {
		return cisco.Say("Commit Status: Not pending\n")
	}
	return cisco.Say("Commit Status: Pending\n")
}
