package ansible

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

var (
	bracketedWithPort = lazy.Regexp(`^\[(.+)\]:(\d+)$`)
	nameWithPort      = lazy.Regexp(`^((?:[^:\[\]]|\[[^\]]*\])*):(\d+)$`)
	hostName          = lazy.Regexp(`^(?:[\pL\pN_](?:[\pL\pN_-]*[\pL\pN])?(?:\.|$))+$`)
	firstRange        = lazy.Regexp(`^([^\[\]]*)\[(\w*):(\w+)(?::(\d+))?\](.*)$`)
)

func errHosts() error {
	return &value.LimitError{Limit: "number of hosts in an Ansible inventory", Max: MaxHosts}
}

// maxPattern is far more than a host's name can be. It bounds how many ranges one has.
const maxPattern = 1000

// expand returns the hosts of a pattern such as "leaf[01:08]:2222". The port is 0 if it has none.
func expand(pattern string) (names []string, port int, err error) {
	if len(pattern) > maxPattern {
		return nil, 0, &value.LimitError{Limit: "length of a host in an Ansible inventory", Max: maxPattern}
	}
	found := bracketedWithPort().FindStringSubmatch(pattern)
	if found == nil {
		found = nameWithPort().FindStringSubmatch(pattern)
	}
	if found != nil {
		if port, err = strconv.Atoi(found[2]); err != nil || port > 65535 {
			return nil, 0, errors.New("the number after the host's colon is no port")
		}
		pattern = found[1]
	}
	if err := expandInto(&names, pattern); err != nil {
		return nil, 0, err
	}
	// The text is not quoted, since a line that has slipped here may hold a password.
	for _, name := range names {
		_, notAddress := netip.ParseAddr(name)
		isPlain := name != "" && name != "---" && !strings.ContainsAny(name, ":=, \t")
		if notAddress != nil && (!isPlain || found != nil && !hostName().MatchString(name)) {
			return nil, 0, errors.New("a host's name or address must stand here")
		}
	}
	return names, port, nil
}

func expandInto(names *[]string, pattern string) error {
	if !strings.ContainsAny(pattern, "[]") {
		if *names = append(*names, pattern); len(*names) > MaxHosts {
			return errHosts()
		}
		return nil
	}
	found := firstRange().FindStringSubmatch(pattern)
	if found == nil {
		return errRange
	}
	steps, err := rangeOf(found[2], found[3], found[4])
	for i := 0; err == nil && i < len(steps); i++ {
		err = expandInto(names, found[1]+steps[i]+found[5])
	}
	return err
}

var errRange = errors.New("a range of hosts must go upwards, as in [1:8], [01:16], [a:f] or [1:9:2]")

func rangeOf(first, last, stride string) (steps []string, _ error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	number := func(text string, fallback int) int {
		if text == "" {
			return fallback
		}
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return -1
		}
		return int(n)
	}
	from, to, step, width := number(first, 0), number(last, 0), number(stride, 1), 0
	isLetters := len(first) == 1 && len(last) == 1 && from < 0
	if isLetters {
		from, to = strings.Index(letters, first), strings.Index(letters, last)
	} else if len(first) > 1 && first[0] == '0' {
		width = len(first)
	}
	switch {
	case from < 0 || to < from || step < 1 || width > 0 && width != len(last):
		return nil, errRange
	case (to-from)/step >= MaxHosts:
		return nil, errHosts()
	}
	for i := range (to-from)/step + 1 {
		if n := from + i*step; isLetters {
			steps = append(steps, letters[n:n+1])
		} else {
			steps = append(steps, fmt.Sprintf("%0*d", width, n))
		}
	}
	return steps, nil
}
