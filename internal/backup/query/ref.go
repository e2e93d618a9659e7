package query

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"goproxy/internal/backup"
)

// Ref names a version by its number, or as the one in force at a time. The zero value is the newest.
type Ref struct {
	Number int
	Time   time.Time
}

// ParseRef is the reverse of [Ref.String].
func ParseRef(text string) (ref Ref, _ error) {
	if number, err := strconv.Atoi(text); err == nil && number > 0 {
		return Ref{Number: number}, nil
	}
	if text != "" && (ref.Time.UnmarshalText([]byte(text)) != nil || ref.Time.IsZero()) {
		return Ref{}, fmt.Errorf("a version is a number from 1 up, or a time such as 2030-01-31T12:00:00Z, and not %q", text)
	}
	return ref, nil
}

func (r Ref) String() string {
	switch {
	case r.Number != 0:
		return strconv.Itoa(r.Number)
	case r.Time.IsZero():
		return ""
	}
	return r.Time.Format(time.RFC3339Nano)
}

// Find returns the index of the version among those of a history.
func (r Ref) Find(h *backup.History) (int, error) {
	if len(h.Versions) == 0 {
		return 0, errNoBackup
	}
	for i, version := range slices.Backward(h.Versions) {
		if r.Number == version.Number || r.Number == 0 && (r.Time.IsZero() || !version.Time.After(r.Time)) {
			return i, nil
		}
	}
	oldest, newest := h.Versions[0], h.Versions[len(h.Versions)-1]
	if r.Number != 0 {
		return 0, fmt.Errorf("%w: %d; those from %d to %d are kept", backup.ErrNoVersion, r.Number, oldest.Number, newest.Number)
	}
	return 0, fmt.Errorf("%w: the oldest that is kept is from %s, which is after %s",
		backup.ErrNoVersion, oldest.Time.In(r.Time.Location()).Format(time.RFC3339), r.Time.Format(time.RFC3339))
}

var errNoBackup = fmt.Errorf("%w: the device has no backup", backup.ErrNoVersion)
