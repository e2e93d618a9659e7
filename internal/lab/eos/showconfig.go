package eos

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

const runningURL = "system:/running-config"

func hostname(c *config.Config) string { return cmp.Or(c.Top().Value("hostname "), "localhost") }

func (s *Switch) deviceHeader(c *config.Config) string {
	return fmt.Sprintf("! device: %s (%s, EOS-%s)\n!\n! boot system flash:/EOS.swi\n!\n", hostname(c), modelName, s.options.Release)
}

func (c *cli) showRunning(in call) (reply, error) { return c.showConfig(c.sw.running, in, 2, "") }

func (c *cli) showStartup(in call) (reply, error) {
	startup := c.sw.startup
	modified := fmt.Sprintf("! Startup-config last modified at %s by %s\n", startup.at.UTC().Format(time.ANSIC), startup.by)
	return c.showConfig(startup.config, in, 2, modified)
}

// showConfig prints a config as the options, which start at the given word, ask.
func (c *cli) showConfig(shown *config.Config, in call, options int, note string) (reply, error) {
	for i := options; i < len(in.words); i++ {
		option := in.words[i]
		if c.autoComplete {
			option = config.Complete([]config.Pattern{config.NewPattern("all|sanitized|section|interfaces")}, []string{option})[0]
		}
		switch option {
		case "interfaces":
			return showInterfaceConfig(shown, in, i+1)
		case "all":
			shown = shown.WithDefaults()
		case "sanitized":
			shown = shown.Sanitized()
		case "section":
			re, err := regexp.Compile(strings.Join(in.words[i+1:], "|"))
			if err != nil || i+1 == len(in.words) {
				return reply{}, config.NewSyntaxError(in.words, i+1)
			}
			return reply{text: shown.Sections(re.MatchString)}, nil
		default:
			return reply{}, config.NewSyntaxError(in.words, i)
		}
	}
	header := "! Command: " + strings.Join(in.words, " ") + "\n" + note + c.sw.deviceHeader(shown)
	if c.wantsModel {
		model := sectionModel(shown.Top())
		model["header"] = []string{strings.TrimSuffix(c.sw.deviceHeader(shown), "\n")}
		return reply{model: model}, nil
	}
	return reply{text: header + shown.String()}, nil
}

// showInterfaceConfig prints the interfaces that are listed from the given word on.
func showInterfaceConfig(shown *config.Config, in call, start int) (reply, error) {
	list := in.words[start:]
	if in.last() == "all" {
		shown, list = shown.WithDefaults(), list[:len(list)-1]
	}
	names, ok := config.ExpandInterfaces(strings.Join(list, ""))
	if !ok && len(list) > 0 {
		return reply{}, config.NewSyntaxError(in.words, start)
	}
	return reply{text: shown.Interfaces(names)}, nil
}

func sectionModel(section config.Section) object {
	lines := object{}
	for line, below := range section.All("") {
		lines[line] = nil
		if below.Value("") != "" {
			lines[line] = sectionModel(below)
		}
	}
	return object{"cmds": lines, "comments": []string{}}
}

func (c *cli) showDigest(in call) (reply, error) {
	if c.sw.options.NoDigest {
		return reply{}, config.NewSyntaxError(in.words, 2)
	}
	sum := sha256.Sum256([]byte(c.sw.running.String()))
	digest := hex.EncodeToString(sum[:20])
	return reply{text: digest + "\n", model: object{"digest": digest}}, nil
}

// showUnsaved is a unified diff on every release.
func (c *cli) showUnsaved(call) (reply, error) {
	diff, err := config.UnifiedDiff("flash:/startup-config", runningURL, c.sw.startup.config.Copy(), c.sw.running)
	return reply{text: diff}, err
}

func (c *cli) showNamedSession(in call) (reply, error) {
	named := c.sw.findSession(in.words[3])
	if named == nil {
		return reply{}, failed("Session %s does not exist", in.words[3])
	}
	return c.showSession(named, in, 4)
}

func (c *cli) showCurrentSession(in call) (reply, error) {
	if c.session == nil {
		return reply{}, failed("Not in a configuration session")
	}
	return c.showSession(c.session, in, 2)
}

func (c *cli) showSession(shown *session, in call, options int) (reply, error) {
	candidate := shown.config
	if shown == c.session {
		candidate = c.editor.Applied()
	}
	if len(in.words) != options+1 || in.last() != "diffs" {
		return c.showConfig(candidate, in, options, "")
	}
	url := "session:/" + shown.name + "-session-config"
	if c.sw.options.Release != Release428 {
		return reply{text: config.CompactDiff(runningURL, url, c.sw.running, candidate)}, nil
	}
	diff, err := config.UnifiedDiff(runningURL, url, c.sw.running, candidate)
	return reply{text: diff}, err
}
