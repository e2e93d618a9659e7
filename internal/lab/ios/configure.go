package ios

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
)

const (
	errNoArchive cisco.Failure = "%Please turn config archive on"
	errNoRevert  cisco.Failure = "%No Rollback Confirmed Change pending"
	errPending   cisco.Failure = "%Rollback Confirmed Change is already activated on a config"
	errNotConfig cisco.Failure = "The input file is not a valid config file."
	errNoEnd     cisco.Failure = "Error: could not compute the differences: error code 5"

	archiving    = "Rollback Confirmed Change: Backing up current running config to flash:archive\n\n"
	rollbackDone = "Total number of passes: 1\nRollback Done\n\n"
)

func configCommands() []cisco.Command {
	return []cisco.Command{
		{Pattern: "enable", Run: enable},
		{Pattern: "configure terminal [ lock ] [ revert timer 1-120 ]", Run: configure},
		{Pattern: "configure replace WORD [ list ] [ force ] [ ignorecase ] [ revert ] [ trigger ] [ error ] [ timer|time 1-120 ]", Run: replace},
		{Pattern: "configure confirm", Run: endTimer},
		{Pattern: "configure revert now", Run: endTimer},
		{Pattern: "show archive", Run: showArchive},
		{Pattern: "show archive config rollback timer", Run: showTimer},
		{Pattern: "show archive config differences WORD WORD", Run: showDifferences},
		{Pattern: "show archive config incremental-diffs WORD [ ignorecase ]", Run: showIncrements},
	}
}

func enable(s *cisco.Session, _ []string) (cisco.Reply, error) {
	if secret := s.Config.Value("enable "); secret != "" && !s.Privileged {
		if password, _ := s.AskSecret("Password: "); !cisco.HoldsPassword(secret, password) {
			return cisco.Reply{}, cisco.Failure("% Access denied\n")
		}
	}
	s.Privileged = true
	return cisco.Say("")
}

func archives(s *cisco.Session) bool { return s.Config.Find("archive").Value("path ") != "" }

// timerOf returns the time that a command asks for, if any, or why the timer cannot be had.
func timerOf(s *cisco.Session, words []string) (time.Duration, error) {
	if !strings.HasPrefix(words[len(words)-2], "time") {
		return 0, nil
	}
	switch {
	case !archives(s):
		return 0, errNoArchive
	case s.Revert != nil:
		return 0, errPending
	}
	minutes, err := strconv.Atoi(words[len(words)-1])
	return time.Duration(minutes) * time.Minute, err
}

func configure(s *cisco.Session, words []string) (cisco.Reply, error) {
	after, err := timerOf(s, words)
	if err != nil {
		return cisco.Reply{}, err
	}
	text := "Enter configuration commands, one per line.  End with CNTL/Z.\n"
	if after > 0 {
		s.Arm(after)
		text = archiving + text
	}
	s.Configure()
	return cisco.Say(text)
}

func replace(s *cisco.Session, words []string) (cisco.Reply, error) {
	if !slices.Contains(words, "force") && !s.Confirm("This will apply all necessary additions and deletions\n"+
		"to replace the current running configuration with the\ncontents of the specified configuration file, which is\n"+
		"assumed to be a complete configuration, not a partial\nconfiguration. Enter Y if you are sure you want to proceed. ? [no]: ") {
		return cisco.Say("")
	}
	text, err := readFile(s, words[2])
	if err != nil {
		return cisco.Reply{}, cisco.Failure("Error: Could not open file " + words[2] + " for reading")
	}
	after, err := timerOf(s, words)
	undoesErrors := slices.Contains(words, "error")
	switch {
	case err != nil:
		return cisco.Reply{}, err
	case undoesErrors && !archives(s):
		return cisco.Reply{}, errNoArchive
	case undoesErrors && s.Revert != nil: // it is a confirmed change too
		return cisco.Reply{}, errPending
	case !isWhole(text):
		return cisco.Reply{}, errNotConfig
	}
	config, refused := s.Parse(text)
	if len(refused) > 0 && undoesErrors {
		return cisco.Reply{}, cisco.Failure(archiving + "Failed to apply command " + refused[0].Line +
			"\nAborting Rollback." + ciscoconfig.Note(refused[0].Err) + "\n\nRollback failed.Reverting back to the original configuration: flash:archive ...\n\n" +
			rollbackDone + "The original configuration has been successfully restored.")
	}
	if after > 0 {
		s.Arm(after)
	}
	if s.Replace(config); len(refused) > 0 {
		return cisco.Reply{}, abortedReplace(refused)
	}
	return cisco.Say(rollbackDone)
}

func isWhole(config string) bool { return strings.HasSuffix(strings.TrimSpace(config), "\nend") }

func abortedReplace(refused []ciscoconfig.Refusal) cisco.Failure {
	var lines strings.Builder
	for _, r := range refused {
		lines.WriteString(r.Line + "\n")
	}
	return cisco.Failure(fmt.Sprintf("The rollback configlet from the last pass is listed below:\n********\n"+
		"!List of Rollback Commands:\n%[1]send\n********\n\n\nRollback aborted after 5 passes%[2]s\n"+
		"The following commands are failed to apply to the IOS image.\n********\n%[1]s********\n\n", &lines, ciscoconfig.Note(refused[0].Err)))
}

// endTimer ends the wait for a confirmation, one way or the other.
func endTimer(s *cisco.Session, words []string) (cisco.Reply, error) {
	pending := s.Revert
	if pending == nil {
		return cisco.Reply{}, errNoRevert
	}
	if s.Revert = nil; words[1] == "confirm" {
		return cisco.Say("")
	}
	s.Install(pending.To)
	return cisco.Say("Rollback Confirmed Change: rolling to:flash:archive\n\n" + rollbackDone)
}

func showArchive(s *cisco.Session, _ []string) (cisco.Reply, error) {
	if !archives(s) {
		return cisco.Say(" Archive feature not enabled\n")
	}
	return cisco.Say("The maximum archive configurations allowed is 10.\nThe next archive file will be named " +
		s.Config.Find("archive").Value("path ") + "-<timestamp>-0\n Archive #  Name\n")
}

func showTimer(s *cisco.Session, _ []string) (cisco.Reply, error) {
	r := s.Revert
	if r == nil {
		return cisco.Say(string(errNoRevert) + "\n")
	}
	return cisco.Say(fmt.Sprintf("Time configured(or reconfigured): %s\nTimer type: absolute timer\nTimer value: %.0f min\nUser: %s\n",
		r.Armed.UTC().Format(stamp), r.After.Minutes(), r.User))
}

func showDifferences(s *cisco.Session, words []string) (cisco.Reply, error) {
	var configs []*ciscoconfig.Node
	for _, path := range words[4:] {
		text, err := readFile(s, path)
		if err != nil {
			return cisco.Reply{}, err
		} else if !isWhole(text) {
			return cisco.Reply{}, errNoEnd
		}
		config, _ := s.Parse(text)
		configs = append(configs, config)
	}
	diff := configs[1].Missing(configs[0], func(line string) string { return "+" + line }) +
		configs[0].Missing(configs[1], func(line string) string { return "-" + line })
	return cisco.Say("!Contextual Config Diffs:\n" + cmp.Or(diff, "!No changes were found\n") + "\n")
}

// showIncrements compares text, so it lists an abbreviation, a default or a typo like any new line.
func showIncrements(s *cisco.Session, words []string) (cisco.Reply, error) {
	text, err := readFile(s, words[4])
	if err != nil {
		return cisco.Reply{}, err
	}
	var out strings.Builder
	var section *ciscoconfig.Node
	heading := "" // the section's own line, until something is listed under it
	for line := range strings.Lines(text) {
		command := strings.TrimSpace(line)
		switch {
		case command == "", command == "end", command[0] == '!', line[0] == ' ' && section.Has(command):
		case line[0] == ' ':
			out.WriteString(heading + " " + command + "\n")
			heading = ""
		default:
			if section, heading = s.Config.Find(command), command+"\n"; section == nil {
				out.WriteString(heading)
				heading = ""
			}
		}
	}
	if out.Len() == 0 {
		return cisco.Say("!List of Commands:\nend\n!No changes were found\n\n")
	}
	return cisco.Say("!List of Commands:\n" + out.String() + "end\n\n")
}
