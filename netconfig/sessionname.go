package netconfig

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// sessionName is what we say in the name of a session, since a device records
// neither who opened one nor when: goproxy-INSTALLATION-ID-LEASE. In a
// cluster, "_" and the epoch follow the installation.
type sessionName struct {
	installation string
	epoch        uint64 // 0 outside a cluster
	// id is when it was opened, to the microsecond, in the form of Salt's job ids.
	// It is also the id of a commit under a timer.
	id string
	// lease is how long its owner may need it.
	lease time.Duration
}

const (
	sessionPrefix = "goproxy"
	idLayout      = "20060102150405.000000"
	// leaseRequests is the most requests that are made on one session.
	leaseRequests = 4
	// leasePerLine is added where the timeout holds for each line, up to a lease of four digits.
	leasePerLine  = time.Second
	maxTypedLease = 9999 * time.Second
)

// NewID returns a time in the form of Salt's job ids, which commit ids share.
func NewID(t time.Time) string {
	return strings.Replace(t.UTC().Format(idLayout), ".", "", 1)
}

// newSession names a session for a load. The device's lock keeps two from getting one name.
func (h *Handle) newSession(l load) sessionName {
	lease := (leaseRequests*h.options.Timeout + time.Second).Truncate(time.Second)
	if h.inspector.Access().Transport == "ssh" {
		lines := 0
		for _, text := range l.texts {
			for _, command := range text {
				lines += 1 + strings.Count(command.Body, "\n")
			}
		}
		lease = max(lease, min(lease+time.Duration(lines)*leasePerLine, maxTypedLease))
	}
	return sessionName{installation: h.options.Installation, epoch: h.options.epoch(), id: NewID(time.Now()), lease: lease}
}

// checkLease refuses a session whose load has outlasted its lease. Another goproxy may
// have discarded it meanwhile, and then the later texts have opened it anew, without the earlier.
func (s sessionName) checkLease() error {
	if time.Since(s.opened()) > s.lease {
		return fmt.Errorf("loading the text took more than the %s for which its session was reserved, so nothing was changed; raise the timeout", s.lease)
	}
	return nil
}

func (s sessionName) String() string {
	owner := s.installation
	if s.epoch > 0 {
		owner += "_" + strconv.FormatUint(s.epoch, 10)
	}
	return fmt.Sprintf("%s-%s-%s-%d", sessionPrefix, owner, s.id, s.lease/time.Second)
}

// parseSession reads the name of a session, and reports whether a goproxy opened it.
func parseSession(name string) (sessionName, bool) {
	fields := strings.Split(name, "-")
	if len(fields) != 4 || fields[0] != sessionPrefix {
		return sessionName{}, false
	}
	seconds, err := strconv.ParseUint(fields[3], 10, 16)
	installation, epoch, _ := strings.Cut(fields[1], "_")
	s := sessionName{installation: installation, id: fields[2], lease: time.Duration(seconds) * time.Second}
	s.epoch, _ = strconv.ParseUint(epoch, 10, 64)
	return s, err == nil && !s.opened().IsZero()
}

// opened returns the time in the id, by its owner's clock, or else the zero time.
func (s sessionName) opened() time.Time {
	const fraction = len("000000")
	if len(s.id) != len(idLayout)-1 {
		return time.Time{}
	}
	t, _ := time.Parse(idLayout, s.id[:len(s.id)-fraction]+"."+s.id[len(s.id)-fraction:])
	return t
}
