package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/value"
)

// eventBacklog is how far a reader of events may fall behind before it is
// dropped. A fleet's devices may all change at once.
const eventBacklog = 8192

func (s *Server) health(x *exchange) error { return x.replyText(http.StatusOK, "text/plain", "ok\n") }

func (s *Server) readiness(x *exchange) error {
	if s.Service.Ready() {
		return s.health(x)
	}
	return x.replyText(http.StatusServiceUnavailable, "text/plain", "not ready\n")
}

func (s *Server) scrape(x *exchange) error {
	s.metrics.ServeHTTP(x.w, x.Request)
	return nil
}

func (s *Server) describe(x *exchange) error { return x.replyText(http.StatusOK, yamlType, openAPI) }

func (s *Server) reload(x *exchange) error {
	if err := s.Reload(context.WithoutCancel(x.Context())); err != nil {
		return err
	}
	return x.reply(http.StatusOK, value.NewDict("devices", len(s.Service.Fleet())))
}

// selection returns the managed devices that a query names, or all if it names none.
func (s *Server) selection(x *exchange) (fleet.Selection, error) {
	target := job.Target{IDs: x.query["device"], Expr: x.query.Get("target")}
	if target.IsEmpty() {
		return fleet.Selection{IDs: s.Service.Fleet()}, nil
	}
	if err := x.caller.role.checkTarget(target.Expr); err != nil && x.caller.role < writer {
		return fleet.Selection{}, err
	}
	if target.Expr != "" { // it must come to what a job's would
		if _, err := s.Service.Runtime().Refresh(x.Context()); err != nil {
			return fleet.Selection{}, err
		}
	}
	return s.Service.Select(x.Context(), target)
}

// listDevices includes the devices that the target cannot be tried on, whose status tells why.
func (s *Server) listDevices(x *exchange) error {
	selection, err := s.selection(x)
	if err != nil {
		return err
	}
	chosen := map[string]bool{}
	for _, id := range selection.All() {
		chosen[id] = true
	}
	all, err := s.Service.FleetStatus(x.Context())
	list := Statuses{Devices: slices.DeleteFunc(append([]daemon.Status{}, all...), func(d daemon.Status) bool { return !chosen[d.ID] })}
	if err == nil || errors.Is(err, daemon.ErrJournal) {
		var sourcesErr error
		list.Sources, sourcesErr = s.Service.FleetSources(x.Context())
		err = cmp.Or(sourcesErr, err)
	}
	if errors.Is(err, daemon.ErrJournal) {
		list.Warning = err.Error()
	} else if err != nil {
		list.Warning = fmt.Sprintf("%v: %v", errHistory, err)
	}
	return x.reply(http.StatusOK, list)
}

func (s *Server) listInventory(x *exchange) error {
	selection, err := s.selection(x)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, fleet.Describe(x.Context(), s.Service.Runtime(), selection))
}

func (s *Server) streamEvents(x *exchange) error {
	events, behind := make(chan *daemon.Event, eventBacklog), make(chan struct{})
	drop := sync.OnceFunc(func() { close(behind) })
	defer s.Service.Observe(func(event daemon.Event) {
		select {
		case events <- &event:
		default:
			drop()
		}
	})()
	beat := time.Tick(heartbeat)
	x.begin(http.StatusOK, "text/event-stream")
	for text := ": connected\n\n"; x.send(text); {
		select {
		case event := <-events:
			text = x.eventText(*event)
		case <-beat:
			text = ": alive\n\n"
		case <-behind:
			x.send("event: dropped\ndata: {}\n\n")
			return nil
		case <-x.Context().Done():
			return nil
		case <-s.life.Done():
			return nil
		}
		if s.settings.Load().identify(x.Request) != x.caller { // a reload has taken the credential away
			return nil
		}
	}
	return nil
}

func (x *exchange) eventText(event daemon.Event) string {
	// Only a device's error has been through that device's masking.
	if x.caller.role < writer && event.Kind != daemon.DeviceChanged && event.Error != "" {
		event.Error = "see the daemon's log"
	}
	text, _ := encode(event)
	return fmt.Sprintf("event: %s\ndata: %s\n\n", event.Kind, text)
}
