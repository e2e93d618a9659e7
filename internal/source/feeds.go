package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/redact"
	"goproxy/internal/source/external"
)

// Feeds returns the places that the sources fetch from. They are the same until the configuration is read again.
func (s *Snapshot) Feeds() []*external.Feed { return s.externals.feeds }

// fetchAtOnce bounds the connections of a configuration with many remotes.
const fetchAtOnce = 8

// Fetch brings some sources up to date, for the snapshots that follow.
func (s *Snapshot) Fetch(ctx context.Context, wanted func(*external.Feed) bool) error {
	feeds := slices.DeleteFunc(slices.Clone(s.Feeds()), func(f *external.Feed) bool { return !wanted(f) })
	return s.masker().MaskError(errors.Join(parallel.Map(feeds, fetchAtOnce, func(f *external.Feed) error { return f.Fetch(ctx) })...))
}

// Outage returns why git or a source that is polled is out of reach, as far as the last attempts tell.
func (s *Snapshot) Outage() error { return s.outage(true) }

// AnyOutage is [Snapshot.Outage] with the sources that only jobs ask. It is news only just after one has.
func (s *Snapshot) AnyOutage() error { return s.outage(false) }

func (s *Snapshot) outage(onlyPolled bool) error {
	causes := []error{s.Stale()}
	for _, feed := range s.Feeds() {
		if (feed.Update != nil || !onlyPolled) && !feed.AtStart {
			causes = append(causes, feed.Status().Err)
		}
	}
	return s.masker().MaskError(errors.Join(causes...))
}

// FeedsVersion changes whenever a ref of a repository moves, or a source that is polled reports a change.
func (s *Snapshot) FeedsVersion() string {
	version := s.refs()
	for _, feed := range s.Feeds() {
		if feed.Update != nil {
			version += fmt.Sprintf("%q", feed.Status().Revision)
		}
	}
	return version
}

// FeedStatus is how one source has fared. It holds no secret, and its JSON is the API's.
type FeedStatus struct {
	Name string `json:"name"`
	// Owner is the instance of a cluster that this is about.
	Owner string `json:"owner,omitempty"`
	// IsPolled is set unless each job asks the source for itself.
	IsPolled bool `json:"polled"`
	// Revision is that of the last success, if the source names any, and Fetched its time.
	Revision string    `json:"revision,omitempty"`
	Fetched  time.Time `json:"fetched,omitzero"`
	// Error is that of the last attempt. LastError is that of the last one that failed, at LastErrorAt.
	Error       string    `json:"error,omitempty"`
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// FeedStatus returns how each source has fared.
func (s *Snapshot) FeedStatus() (all []FeedStatus) {
	masker := s.masker()
	text := func(err error) string {
		if err == nil {
			return ""
		}
		return masker.Mask(err.Error())
	}
	for _, feed := range s.Feeds() {
		f := feed.Status()
		all = append(all, FeedStatus{
			Name: feed.Name, IsPolled: feed.Update != nil, Revision: f.Revision, Fetched: f.Fetched,
			Error: text(f.Err), LastError: text(f.LastErr), LastErrorAt: f.LastErrAt,
		})
	}
	return all
}

// masker hides the configuration's secrets, which a server may echo.
func (s *Snapshot) masker() *redact.Masker {
	m := &redact.Masker{Key: func() []byte { return s.externals.maskKey }}
	for _, secret := range s.secrets.InConfig() {
		m.Add(secret)
	}
	return m
}

// MaskError hides the configuration's secrets in an error that no job reports.
func (s *Snapshot) MaskError(err error) error { return s.masker().MaskError(err) }
