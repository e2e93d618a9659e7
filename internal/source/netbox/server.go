package netbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"goproxy/internal/source/external"
)

// server is one NetBox under one token. It follows the change log.
type server struct {
	client
	feed            *external.Feed
	caFile          string
	refetchInterval time.Duration
	current         atomic.Pointer[cache]

	// Only update uses these.
	logEndpoint string
	log         logState // when it was last read
	began       time.Time
	readings    int
	revision    string
}

// update starts a new cache, unless the change log shows that the current one still holds.
func (s *server) update(ctx context.Context) (revision string, _ error) {
	log, err := s.readLog(ctx)
	if err != nil {
		return "", err
	}
	if !log.isQuietSince(s.log) || time.Since(s.began) >= s.refetchInterval {
		s.current.Store(newCache())
		s.began = time.Now()
		s.readings++
		if s.revision = fmt.Sprintf("reading %d", s.readings); len(log.newest) > 0 {
			s.revision = fmt.Sprintf("change %d, %s", log.newest[0].ID, s.revision)
		}
	}
	s.log = log
	return s.revision, nil
}

// logState is the end of the change log. It is zero if the token sees nothing of it.
type logState struct {
	count  int
	newest []change // the last comes first
}

type change struct {
	ID   int
	Type string `json:"changed_object_type"`
}

// The change log has moved in NetBox 4.1.
const (
	logEndpoint    = "core/object-changes"
	oldLogEndpoint = "extras/object-changes"
)

func (s *server) readLog(ctx context.Context) (log logState, _ error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	query := url.Values{"ordering": {"-id"}, "limit": {"20"}, "fields": {"id,changed_object_type"}}
	p, err := s.page(ctx, s.logEndpoint, query)
	if statusOf(err) == http.StatusNotFound { // also after an upgrade
		s.logEndpoint = map[string]string{logEndpoint: oldLogEndpoint, oldLogEndpoint: logEndpoint}[s.logEndpoint]
		p, err = s.page(ctx, s.logEndpoint, query)
	}
	switch status := statusOf(err); {
	case status == http.StatusForbidden, status == http.StatusNotFound: // a wrong token or URL gets the same
		return logState{}, s.checkToken(ctx)
	case err != nil:
		return logState{}, err
	}
	log = logState{count: *p.Count, newest: make([]change, len(p.Results))}
	for i, raw := range p.Results {
		if json.Unmarshal(raw, &log.newest[i]) != nil {
			return logState{}, s.explain(s.logEndpoint, errNotAPI)
		}
	}
	return log, nil
}

// isQuietSince reports whether the log has gained nothing that bears on a device. The count is
// compared too, since a long transaction adds its entries below those that have been seen.
func (l logState) isQuietSince(before logState) bool {
	if len(before.newest) == 0 {
		return false
	}
	added := slices.Index(l.newest, before.newest[0])
	return added >= 0 && l.count == before.count+added && !slices.ContainsFunc(l.newest[:added], change.mayBearOnDevices)
}

func (c change) mayBearOnDevices() bool {
	switch c.Type {
	case "extras.journalentry", "extras.webhook", "extras.eventrule", "extras.exporttemplate", "extras.customlink",
		"extras.savedfilter", "extras.imageattachment", "extras.notificationgroup", "extras.tableconfig":
		return false
	}
	return true
}
