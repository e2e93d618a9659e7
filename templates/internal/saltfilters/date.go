package saltfilters

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func formatDate(v any, args value.Args) (string, error) {
	a := python.Read(args)
	format := a.TextOr("format", "%Y-%m-%d")
	moment, err := readDate(v)
	if err = cmp.Or(a.Done(), err, value.CheckItems(len(format))); err != nil {
		return "", err
	}
	var out python.Builder
	for out.Err() == nil {
		literal, rest, _ := strings.Cut(format, "%")
		if rest == "" {
			out.Write(format)
			break
		}
		directive := python.Prefix(rest, 1)
		if directive == "-" {
			directive = python.Prefix(rest, 2)
		}
		out.Write(literal)
		out.Add(dateField(directive, moment))
		format = rest[len(directive):]
	}
	return out.Text()
}

// dateField formats the directives on which Python and the library agree.
func dateField(directive string, moment time.Time) (string, error) {
	letter, unpadded := strings.CutPrefix(directive, "-")
	switch {
	case directive == "z" || directive == "Z":
		return "", nil // Salt's dates have no zone
	case !strings.ContainsAny(letter, "aAbBcCdDeFfGghHIjklmMnpPrRsStTuUVwWxXyY%"),
		unpadded && !strings.ContainsAny(letter, "deHIjklmMSUVWy"):
		return "", fmt.Errorf("the date directive %%%s is not supported", directive)
	}
	field := strftime.Format("%"+letter, moment)
	if unpadded {
		field = cmp.Or(strings.TrimLeft(field, "0 "), "0")
	}
	return field, nil
}

// readDate reads None as now, a number as seconds since 1970, and a date that starts with its year.
func readDate(v any) (time.Time, error) {
	const yearOne, yearTenThousand = -62135596800, 253402300800
	if v == nil {
		return time.Now(), nil
	}
	if seconds, err := python.Float(v); err == nil && seconds > yearOne && seconds < yearTenThousand {
		whole, fraction := math.Modf(seconds)
		return time.Unix(int64(whole), int64(math.RoundToEven(fraction*1e6))*1e3), nil
	}
	text, _ := v.(string)
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006/01/02", "2006/01/02 15:04:05"} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, cmp.Or(python.Defined(v),
		fmt.Errorf("cannot read %.100s as a date: give seconds since 1970, or YYYY-MM-DD", value.Repr(v)))
}
