package filters

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// linkShapes are the words that urlize takes for addresses.
type linkShapes struct{ web, email, scheme *regexp.Regexp }

// shapes compiles the patterns on first use, as few templates need them.
var shapes = sync.OnceValue(func() linkShapes {
	const (
		word     = `\pL\pN_`
		label    = `[` + word + `%-]`
		anyName  = `(?:https?://|www\.)(?:` + label + `+\.)*(?:[a-z]{2,63}|xn--[` + word + `%]{2,59})`
		bareName = `(?:` + label + `{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)`
		ipv4     = `(?:\d{1,3}\.){3}\d{1,3}`
		ipv6     = `\[(?:[\da-f]{0,4}:){2}(?:[\da-f]{0,4}:?){1,6}\]`
		host     = anyName + `|` + bareName + `|https?://(?:` + ipv4 + `|` + ipv6 + `)`
	)
	return linkShapes{
		web:    regexp.MustCompile(`(?i)^(?:` + host + `)(?::\d{1,5})?(?:[/?#].*)?$`),
		email:  regexp.MustCompile(`^.+@[` + word + `][` + word + `.-]*\.[` + word + `]+$`),
		scheme: regexp.MustCompile(`^[` + word + `.+-]{2,}:/{0,2}$`),
	}
})

// linker turns the addresses in escaped text into links.
type linker struct {
	labelLength int
	attributes  string
	schemes     []string
}

func urlize(text string, args value.Args) (any, error) {
	l, err := readLinker(args)
	// Patterns are slow, so a text has the limit of a list of its characters.
	if err = cmp.Or(err, value.CheckItems(len(text)*(1+len(l.schemes)))); err != nil {
		return nil, err
	}
	var out python.Builder
	for text = html.EscapeString(text); text != "" && out.Err() == nil; {
		word := strings.TrimLeftFunc(text, python.IsSpace)
		rest := strings.TrimLeftFunc(word, func(r rune) bool { return !python.IsSpace(r) })
		opening, address, closing := unwrap(word[:len(word)-len(rest)])
		out.Write(text[:len(text)-len(word)], opening, l.link(address), closing)
		text = rest
	}
	return out.Text()
}

func readLinker(args value.Args) (l linker, err error) {
	a := python.Read(args)
	l.labelLength = a.IntOr("trim_url_limit", math.MaxInt)
	noFollow, target := a.BoolOr("nofollow", false), a.TextOr("target", "")
	relations := append(strings.Fields(a.TextOr("rel", "")), "noopener")
	schemes, err := elements(a.ValueOr("extra_schemes", nil))
	if err != nil {
		return l, err
	}
	for _, scheme := range schemes {
		prefix, _ := scheme.(string)
		if !shapes().scheme.MatchString(prefix) {
			return l, fmt.Errorf("%.50s is not the start of a URL, such as 'ftp://'", value.Repr(scheme))
		}
		l.schemes = append(l.schemes, prefix)
	}
	if noFollow {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	l.attributes = ` rel="` + html.EscapeString(strings.Join(slices.Compact(relations), " ")) + `"`
	if target != "" {
		l.attributes += ` target="` + html.EscapeString(target) + `"`
	}
	return l, a.Done()
}

func (l linker) link(address string) string {
	anchor := func(href, attributes, label string) string {
		return `<a href="` + href + `"` + attributes + ">" + label + "</a>"
	}
	starts := func(prefix string) bool { return address != prefix && strings.HasPrefix(address, prefix) }
	mailbox := strings.TrimPrefix(address, "mailto:")
	bareMailbox := !starts("www.") && !starts("@") && !strings.Contains(address, ":")
	switch {
	case shapes().web.MatchString(address):
		if starts("http://") || starts("https://") {
			return anchor(address, l.attributes, l.label(address))
		}
		return anchor("https://"+address, l.attributes, l.label(address))
	case (starts("mailto:") || bareMailbox) && shapes().email.MatchString(mailbox):
		return anchor("mailto:"+mailbox, "", mailbox)
	case slices.ContainsFunc(l.schemes, starts):
		return anchor(address, l.attributes, address)
	}
	return address
}

func (l linker) label(address string) string {
	if short, _ := python.Slice(address, nil, l.labelLength, nil); short != address {
		return value.Str(short) + "..."
	}
	return address
}

// unwrap parts an escaped word from the brackets and punctuation around it.
// An address keeps the closing brackets that match its own.
func unwrap(word string) (opening, address, closing string) {
	rest := trimAll(word, strings.TrimPrefix, "(", "&lt;")
	end := len(trimAll(rest, strings.TrimSuffix, ")", "&gt;", ".", ","))
	for _, pair := range [...][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(rest[:end], pair[0])
		if opened <= strings.Count(rest[:end], pair[1]) {
			continue
		}
		for range min(opened, strings.Count(rest[end:], pair[1])) {
			end += strings.Index(rest[end:], pair[1]) + len(pair[1])
		}
	}
	return word[:len(word)-len(rest)], rest[:end], rest[end:]
}

func trimAll(text string, trim func(text, mark string) string, marks ...string) string {
	for previous := ""; len(text) != len(previous); {
		previous = text
		for _, mark := range marks {
			text = trim(text, mark)
		}
	}
	return text
}
