package config

import (
	"time"

	"goproxy/value"
)

// Startup is what a minion does by itself, once it has joined its master.
type Startup struct {
	// LegacyEvent is set if the start event is also fired under its old tag.
	LegacyEvent bool
	EventGrains []string
	// Function, unless it is empty, is the state run to start with, and Args are its arguments.
	Function string
	Args     []any
	// MineInterval is the time between two updates of the mine. With zero there are none.
	MineInterval time.Duration
}

// minMineInterval keeps a typo from flooding the master and the devices.
const minMineInterval = time.Second

func (d *decoder) startup() Startup {
	s := Startup{
		LegacyEvent: d.flag("enable_legacy_startup_events", true),
		EventGrains: d.texts(d.doc.Get("start_event_grains"), "start_event_grains"),
	}
	if d.flag("mine_enabled", true) {
		if s.MineInterval = d.duration("mine_interval", time.Minute, time.Hour); s.MineInterval < minMineInterval {
			d.failf([]any{"mine_interval"}, "mine_interval is in minutes, and must come to %v or more; for no updates, set 'mine_enabled: false'", minMineInterval)
		}
	}
	if !value.Truth(d.doc.Get("startup_states")) {
		return s
	}
	switch s.Function = "state." + d.choice("startup_states", "highstate", "sls", "top"); s.Function {
	case "state.sls":
		s.Args = []any{value.ListOf(d.texts(d.doc.Get("sls_list"), "sls_list"))}
	case "state.top":
		s.Args = []any{d.text("top_file", "")}
	}
	if len(s.Args) > 0 && !value.Truth(s.Args[0]) {
		d.failf([]any{"startup_states"}, "startup_states names no states: 'sls' needs sls_list, and 'top' needs top_file")
	}
	return s
}
