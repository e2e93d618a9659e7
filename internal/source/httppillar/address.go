package httppillar

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/value"
)

var (
	idAlone   = lazy.Regexp(`%s`)
	idOrGrain = lazy.Regexp(`%s|<.*?>`)
)

// address is a URL with places for the id and for grains.
type address struct {
	written string
	places  *regexp.Regexp
	origin  string // the scheme and the host, which is all that messages show
}

func readAddress(h *external.Host, f fields.Field, withGrains bool) address {
	a := address{written: strings.TrimSpace(f.Text()), places: idAlone()}
	if withGrains {
		a.places = idOrGrain()
	}
	sample, err := url.Parse(a.places.ReplaceAllString(a.written, "_"))
	if err != nil || sample.Host == "" || sample.Scheme != "http" && sample.Scheme != "https" {
		f.Failf("must be a URL, such as https://cmdb.example.com/devices/%%s")
		return a
	}
	a.origin = sample.Scheme + "://" + sample.Host
	if password, found := sample.User.Password(); found {
		h.AddSecret(password)
	} else if sample.User != nil {
		addSecret(h, "", sample.User.Username()) // alone, it is a token
	}
	for key, texts := range sample.Query() {
		if texts[0] != "_" && namesSecret(key, texts[0]) {
			h.AddSecret(texts[0])
		}
	}
	return a
}

// anyGrain tries a test on each of the URL's grains, written as a target.
func (a address) anyGrain(test func(string) bool) bool {
	return slices.ContainsFunc(a.places.FindAllString(a.written, -1), func(place string) bool {
		return place != "%s" && test("G@"+strings.Trim(place, "<>"))
	})
}

// expand returns a device's URL.
func (a address) expand(q external.Query) (expanded string, err error) {
	expanded = a.places.ReplaceAllStringFunc(a.written, func(place string) string {
		text, what := q.ID, "the id"
		if place != "%s" {
			name := place[1 : len(place)-1]
			grain, grainErr := grainOf(q, name)
			text, what, err = grain, fmt.Sprintf("the grain '%s'", name), cmp.Or(err, grainErr)
		}
		// A slash is encoded, but some servers decode it before they resolve the dots.
		if steps := strings.Split(text, "/"); slices.Contains(steps, "..") || text == "." {
			err = cmp.Or(err, external.CheckSegment(what, text))
		}
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	})
	if _, parseErr := url.Parse(expanded); err == nil && parseErr != nil {
		err = fmt.Errorf("%s: with this id and these grains, the URL is not valid", a.origin)
	}
	return expanded, err
}

func grainOf(q external.Query, path string) (string, error) {
	name, _, _ := strings.Cut(path, data.Delimiter)
	if cause := q.Unsure(name); cause != nil {
		return "", fmt.Errorf("the URL needs the grain '%s': %w%.0w", path, cause, external.ErrTooEarly)
	}
	grain, _ := data.Traverse(q.Grains, path, "")
	if !value.Truth(grain) {
		return "", fmt.Errorf("the URL needs the grain '%s', which is missing or empty", path)
	}
	return value.Str(grain), nil
}
