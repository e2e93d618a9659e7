package sshconfig

import (
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
)

// maxJumps also ends a loop.
const maxJumps = 8

// A hop is a jump host as a directive names it.
type hop struct {
	Source
	name  string
	given []directive
}

// jumps returns the jump hosts on the way, of which there may be so many.
func (l *lookup) jumps(room int) (jumps []Host, _ error) {
	if l.isOneOf("proxy", "", "none") {
		return nil, nil
	}
	d, read := l.found["proxy"], l.proxyJump
	if d.key == "proxycommand" {
		read = l.proxyCommand
	}
	hops, err := read(d)
	if err != nil {
		return nil, d.fault("%w", err)
	}
	if len(hops) > room {
		return nil, d.fault("leads in a circle, or through more than %d jump hosts; give the jump host itself 'ProxyJump none'", maxJumps)
	}
	for i, hop := range hops {
		if i > 0 { // it is reached through the one before, whatever the file says
			hop.given = append(hop.given, directive{key: "proxyjump", words: []string{"none"}})
		}
		next, err := hop.lookUp(hop.name, hop.given)
		if err != nil {
			return nil, err
		}
		before, err := next.jumps(room - len(hops))
		if err != nil {
			return nil, err
		}
		host, err := next.jumpHost()
		if err != nil {
			return nil, err
		}
		jumps = append(append(jumps, before...), host)
	}
	return jumps, nil
}

func (l *lookup) proxyJump(d directive) (hops []hop, _ error) {
	list, err := l.expand(d.words[0])
	if err != nil {
		return nil, err
	}
	for destination := range strings.SplitSeq(list, ",") {
		h := hop{Source: l.Source}
		if !h.setDestination(d, strings.TrimSpace(destination)) {
			return nil, errors.New("must be [USER@]HOST[:PORT], or several with commas between them")
		}
		hops = append(hops, h)
	}
	return hops, nil
}

// give adds a setting that comes from the directive d.
func (h *hop) give(d directive, key string, words ...string) {
	if d.key, d.words = key, words; len(words) > 0 && words[0] != "" {
		h.given = append(h.given, d)
	}
}

func (h *hop) setDestination(d directive, text string) (ok bool) {
	text = strings.TrimPrefix(text, "ssh://")
	at := strings.LastIndex(text, "@") // a user's name may have one too
	user := text[:max(at, 0)]
	server, err := url.Parse("//" + text[at+1:])
	if err != nil || server.Hostname() == "" || server.Host != text[at+1:] || strings.ContainsAny(user, ": ") {
		return false
	}
	h.name = server.Hostname()
	h.give(d, "user", user)
	h.give(d, "port", server.Port())
	return true
}

// proxyCommand understands the command that people wrote before there was ProxyJump.
func (l *lookup) proxyCommand(d directive) ([]hop, error) {
	errOther := errors.New("goproxy runs no command, and understands only 'ssh -W %h:%p HOST'; use ProxyJump, or optional_args:proxy_url")
	words, err := shellquote.Split(strings.TrimPrefix(d.words[0], "exec "))
	if err != nil || len(words) == 0 || filepath.Base(words[0]) != "ssh" || strings.ContainsAny(d.words[0], "$`;&|<>()") {
		return nil, errOther
	}
	flags := pflag.NewFlagSet("ssh", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, harmless := range "aACNqTvx" {
		flags.CountP(string(harmless), string(harmless), "")
	}
	forward, file := flags.StringP("W", "W", "", ""), flags.StringP("F", "F", "", "")
	var h hop
	give := func(key, text string) error {
		words := []string{text}
		if strings.HasSuffix(key, "knownhostsfile") {
			words = strings.Fields(text)
		} else if key == "user" {
			words[0], err = l.expand(text)
		}
		h.give(d, key, words...)
		return err
	}
	for letter, key := range map[string]string{"l": "user", "p": "port", "i": "identityfile", "J": "proxyjump"} {
		flags.FuncP(key, letter, "", func(text string) error { return give(key, text) })
	}
	flags.FuncP("o", "o", "", func(text string) error {
		end := strings.IndexAny(text+" ", "= ")
		return give(strings.ToLower(text[:end]), strings.TrimLeft(text[end:], "= "))
	})
	if flags.Parse(words[1:]) != nil || flags.NArg() != 1 || !slices.Contains([]string{"%h:%p", "[%h]:%p"}, *forward) {
		return nil, errOther
	}
	if destination, err := l.expand(flags.Arg(0)); err != nil || !h.setDestination(d, destination) {
		return nil, errOther
	}
	h.Source = l.sourceOf(*file)
	return []hop{h}, nil
}

// sourceOf returns the file that an ssh with this -F reads. Without one it is the user's own, and not ours.
func (l *lookup) sourceOf(file string) Source {
	source := l.Source
	switch source.Path = absolute(file, l.Dir); file {
	case "none":
		source.Path = os.DevNull
	case "":
		source.Path = inHome(".ssh/config")
		if _, err := os.Stat(source.Path); errors.Is(err, fs.ErrNotExist) {
			source.Path = os.DevNull
		}
	}
	return source
}
