package eos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

const (
	defaultMaxCheckpoints = 20
	maxFlashFiles         = 1000
)

// A savedConfig is the startup config, a checkpoint or a file on flash.
type savedConfig struct {
	config *config.Config
	at     time.Time
	by     string
}

type checkpoint struct {
	name string
	savedConfig
}

func (s *Switch) save(c *config.Config, user string) savedConfig {
	return savedConfig{config: c.Copy(), at: s.options.Now(), by: user}
}

func (s *Switch) maxCheckpoints() int { return s.limit("checkpoint max saved", defaultMaxCheckpoints) }

func (s *Switch) checkpointName() string {
	return fmt.Sprintf("ckp-%s-%d", s.options.Now().UTC().Format("20060102"), s.nextSerial())
}

// addCheckpoint pushes out the oldest when there are too many, named or not.
func (s *Switch) addCheckpoint(name string, saved savedConfig) {
	s.removeCheckpoint(name)
	s.checkpoints = append(s.checkpoints, checkpoint{name, saved})
	s.checkpoints = slices.Delete(s.checkpoints, 0, max(0, len(s.checkpoints)-s.maxCheckpoints()))
}

func (s *Switch) removeCheckpoint(name string) {
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c checkpoint) bool { return c.name == name })
}

// locate splits a URL into its file system and its name, with the aliases resolved.
func locate(url string) (system, name string) {
	system, name, _ = strings.Cut(url, ":")
	name = strings.TrimPrefix(name, "/")
	if system == "system" || system == "flash" && name == "startup-config" {
		return name, ""
	}
	return system, name
}

// read returns a copy of the config at a URL.
func (s *Switch) read(url string) (*config.Config, error) {
	switch system, name := locate(url); system {
	case "running-config":
		return s.running.Copy(), nil
	case "startup-config":
		return s.startup.config.Copy(), nil
	case "clean-config":
		return s.factory.Clean(), nil
	case "flash":
		if file, ok := s.flash[name]; ok {
			return file.config.Copy(), nil
		}
	case "checkpoint":
		if c := first(s.checkpoints, func(c checkpoint) bool { return c.name == name }); c.config != nil {
			return c.config.Copy(), nil
		}
	}
	return nil, failed("Error reading %s (No such file or directory)", url)
}

func (c *cli) write(call) (reply, error) { return c.copy("running-config", "startup-config") }

func (c *cli) copyFile(in call) (reply, error) { return c.copy(in.words[1], in.words[2]) }

func (c *cli) copy(from, to string) (reply, error) {
	s := c.sw
	source, err := s.read(from)
	if err != nil {
		return reply{}, err
	}
	message := "Copy completed successfully."
	switch system, name := locate(to); {
	case system == "startup-config":
		s.startup = s.save(source, c.user)
	case system == "flash" && name != "":
		if _, exists := s.flash[name]; !exists && len(s.flash) >= maxFlashFiles {
			return reply{}, failed("Error copying %s to %s (No space left on device)", from, to)
		}
		s.flash[name] = s.save(source, c.user)
	case system == "running-config":
		err = s.running.Merge(source.String())
	case system == "session-config" && c.session != nil:
		// A bad line is no error here: the device only mentions it.
		if err := c.session.config.Merge(source.String()); err != nil {
			message = "% " + err.Error()
		}
	default:
		return reply{}, failed("Error copying %s to %s (Operation not supported)", from, to)
	}
	return reply{messages: []string{message}}, err
}

func (c *cli) deleteFile(in call) (reply, error) {
	if _, err := c.sw.read(in.last()); err != nil {
		return reply{}, failed("Error deleting %s (No such file or directory)", in.last())
	}
	switch system, name := locate(in.last()); system {
	case "flash":
		delete(c.sw.flash, name)
	case "checkpoint":
		c.sw.removeCheckpoint(name)
	default:
		return reply{}, failed("Error deleting %s (Operation not supported)", in.last())
	}
	return reply{}, nil
}

func (c *cli) more(in call) (reply, error) {
	file, err := c.sw.read(in.last())
	if err != nil {
		return reply{}, err
	}
	return reply{text: c.sw.deviceHeader(file) + file.String()}, nil
}

func (c *cli) replace(in call) (reply, error) { return reply{}, c.replaceWith(in.words[2]) }

func (c *cli) restoreCheckpoint(in call) (reply, error) {
	return reply{}, c.replaceWith("checkpoint:" + in.last())
}

// replaceWith acts at once on the running config, even from inside a session, which it leaves.
func (c *cli) replaceWith(url string) error {
	if timer := c.sw.timer; timer != nil {
		return failed("Cannot replace the configuration (session %s is pending commit timer)", timer.session.name)
	}
	next, err := c.sw.read(url)
	if err != nil {
		return err
	}
	c.sw.install(next, c.user)
	c.sw.syslog("CONFIG_REPLACE_SUCCESS", "User %s replaced running configuration with %s successfully on %s", c.user, url, terminalOf)
	c.leave()
	return nil
}

func (c *cli) saveCheckpoint(in call) (reply, error) {
	name := in.last()
	if len(in.words) == 3 {
		name = c.sw.checkpointName()
	}
	c.sw.addCheckpoint(name, c.sw.save(c.sw.running, c.user))
	return reply{}, nil
}

// showCheckpoints has no model, because no recording shows one.
func (c *cli) showCheckpoints(call) (reply, error) {
	var text strings.Builder
	const row = "  %-30s %-20s %s\n"
	fmt.Fprintf(&text, "Maximum number of checkpoints: %d\n", c.sw.maxCheckpoints())
	fmt.Fprintf(&text, row+row, "Filename", "Date", "User", "--------", "----", "----")
	for _, saved := range c.sw.checkpoints {
		fmt.Fprintf(&text, row, saved.name, saved.at.UTC().Format(time.DateTime), saved.by)
	}
	return reply{text: text.String()}, nil
}

// reload reboots in no time: what was not saved is lost, and so are sessions and logins.
func (c *cli) reload(call) (reply, error) {
	s := c.sw
	for len(s.sessions) > 0 {
		s.discard(s.sessions[0])
	}
	s.running, s.booted = s.startup.config.Copy(), s.options.Now()
	s.usedNames, s.replaced = nil, savedConfig{}
	clear(s.logins)
	c.leave()
	return reply{}, nil
}
