package cli

import (
	"fmt"
	"time"

	"goproxy/internal/source"
	"goproxy/value"
)

// isFailing reports whether a source is known to be out of reach now. One that is not polled may have recovered unnoticed.
func isFailing(s source.FeedStatus) bool { return s.IsPolled && s.Error != "" }

func sourceState(s source.FeedStatus) string {
	switch {
	case s.Error != "":
		return "failing"
	case s.Fetched.IsZero():
		return "not asked"
	}
	return "ok"
}

func (a *app) printSources(all []source.FeedStatus) error {
	if len(all) == 0 {
		return nil
	}
	rows := [][]string{{"SOURCE", "OWNER", "STATE", "REVISION", "AGE", "LAST ERROR"}}
	for _, s := range all {
		var age, lastError string
		if !s.Fetched.IsZero() {
			age = time.Since(s.Fetched).Round(time.Second).String()
		}
		if s.LastError != "" {
			lastError = localTime(s.LastErrorAt, time.DateTime) + " " + oneLine(s.LastError)
		}
		rows = append(rows, []string{s.Name, s.Owner, sourceState(s), s.Revision, age, lastError})
	}
	fmt.Fprintln(a.Stdout)
	return a.printRows(withoutEmpty(rows, "OWNER"))
}

// sourcesData returns the sources of one instance of a cluster, by name. Outside a cluster, the owner is "".
func sourcesData(all []source.FeedStatus, owner string) *value.Dict {
	data := &value.Dict{}
	for _, s := range all {
		if s.Owner == owner {
			data.Set(s.Name, value.NewDict(
				"state", sourceState(s), "revision", value.TextOrNone(s.Revision), "fetched", moment(s.Fetched),
				"last_error", value.TextOrNone(s.LastError), "last_error_at", moment(s.LastErrorAt),
			))
		}
	}
	return data
}
