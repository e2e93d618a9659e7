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

// Open returns a log's history, and the index of the version in it.
func (r Ref) Open(log backup.Log) (*backup.History, int, error) {
	h, err := log.Read()
	if err != nil {
		return nil, 0, unreadable(err)
	}
	i, err := r.find(h)
	if err == nil && r.Number == 0 && i == len(h.Versions)-1 && len(h.Damaged) > 0 { // it may be the newest that are missing
		_, _, err = log.Latest()
	}
	return h, i, unreadable(err)
}

// followsGap reports whether the versions before the one at an index are no longer kept, or lost.
func followsGap(h *backup.History, i int) bool {
	return i == 0 || h.Versions[i-1].Number != h.Versions[i].Number-1
}

func (r Ref) find(h *backup.History) (int, error) {
	if len(h.Versions) == 0 {
		return 0, errNoBackup
	}
	for i, version := range slices.Backward(h.Versions) {
		switch {
		case r.Number == version.Number:
			return i, nil
		case r.Number != 0, !r.Time.IsZero() && version.Time.After(r.Time):
		case i+1 < len(h.Versions) && followsGap(h, i+1):
			return 0, fmt.Errorf("%w: those between %d and %d are lost, and one of them may have been in force then", backup.ErrNoVersion, version.Number, h.Versions[i+1].Number)
		default:
			return i, nil
		}
	}
	oldest, newest := h.Versions[0], h.Versions[len(h.Versions)-1]
	if oldest.Number < r.Number && r.Number < newest.Number {
		return 0, fmt.Errorf("%w: %d is lost, since its record was damaged", backup.ErrNoVersion, r.Number)
	} else if r.Number != 0 {
		return 0, fmt.Errorf("%w: %d; those from %d to %d are kept", backup.ErrNoVersion, r.Number, oldest.Number, newest.Number)
	}
	return 0, fmt.Errorf("%w: the oldest that is kept is from %s, which is after %s",
		backup.ErrNoVersion, oldest.Time.In(r.Time.Location()).Format(time.RFC3339), r.Time.Format(time.RFC3339))
}

var errNoBackup = fmt.Errorf("%w: the device has no backup", backup.ErrNoVersion)
