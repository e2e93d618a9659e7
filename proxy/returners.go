package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

const (
	// returnerLimit is how long a returner may take over one result.
	returnerLimit = 20 * time.Second
	// returnerRest is how long a returner that hung or was unavailable is left alone.
	returnerRest = time.Minute
)

// ScheduleUser starts the user of a scheduled job, and the entry's name follows.
const ScheduleUser = "schedule:"

// ErrUnavailable is wrapped by a returner whose destination does not answer. It is
// then left alone for a while, so that a fleet does not wait for it device by device.
var ErrUnavailable = errors.New("the destination is unavailable")

var errHung = fmt.Errorf("it did not end within %v", returnerLimit)

// SaltReturn returns the dict that Salt gives a returner. It is the caller's own.
func (r Result) SaltReturn() *value.Dict {
	data, err := r.Data()
	args := value.NewList(slices.Clone(r.Args.Positional)...)
	if r.Args.Keywords.Len() > 0 {
		args.Append(r.Args.Keywords)
	}
	retcode := 0
	if _, ranStates := data.(*value.Dict); err != nil && ranStates && strings.HasPrefix(r.Function, "state.") {
		retcode = 2
	} else if err != nil {
		retcode = 1
	}
	ret := value.NewDict(
		"id", r.Device, "jid", r.JID, "fun", r.Function, "fun_args", value.Clone(args),
		"return", data, "retcode", retcode, "success", err == nil,
	)
	if r.User != "" {
		ret.Set("user", r.User)
	}
	if name, ok := strings.CutPrefix(r.User, ScheduleUser); ok {
		ret.Set("schedule", name)
	}
	if r.DryRun {
		ret.Set("test", true)
	}
	return ret
}

// namesIn lists the returners of one setting: a list, or names with commas between them.
func namesIn(cfg *config.Config, key string) (names []string) {
	setting := cfg.Opts.Get(key)
	items, isList := value.Items(setting)
	if !isList && value.Truth(setting) {
		items = []any{setting}
	}
	for _, item := range items {
		for name := range strings.SplitSeq(value.Str(item), ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func jobCaches(cfg *config.Config) []string {
	return slices.Concat(namesIn(cfg, "master_job_cache"), namesIn(cfg, "ext_job_cache"))
}

// returnersOf lists the returners that are to hear of a request, each once.
func returnersOf(cfg *config.Config, request Request) (names []string) {
	all := slices.Concat(jobCaches(cfg), namesIn(cfg, "return"), request.Returners)
	if strings.HasPrefix(request.User, ScheduleUser) {
		all = append(all, namesIn(cfg, "schedule_returner")...)
	}
	for _, name := range all {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// checkReturners refuses a configuration that names a returner which cannot do its part.
func (t *Table) checkReturners(cfg *config.Config) error {
	for _, key := range []string{"master_job_cache", "ext_job_cache", "return", "schedule_returner"} {
		for _, name := range namesIn(cfg, key) {
			err := t.CheckReturner(cfg, name)
			if returner, ok := t.returners[name]; ok && strings.HasSuffix(key, "_job_cache") {
				err = errors.Join(returner.checkJobCache(), err)
			}
			if err != nil {
				position, _ := cfg.Position(key)
				return &config.Error{Position: position, Err: fmt.Errorf("the setting '%s': %w", key, err)}
			}
		}
	}
	return nil
}

// CheckReturner returns an error unless there is a returner of this name, and cfg
// gives it the options that it needs.
func (t *Table) CheckReturner(cfg *config.Config, name string) error {
	returner, err := lookup(t.returners, ReturnerKind, name)
	if err != nil {
		return fmt.Errorf("%w (looked among %s)", err, t.returnerPlaces(cfg, name))
	}
	if returner.Configure != nil {
		if _, err := returner.Configure(cfg); err != nil {
			return fmt.Errorf("the returner '%s': %w", name, err)
		}
	}
	return nil
}

func (t *Table) returnerPlaces(cfg *config.Config, name string) string {
	builtIn := slices.DeleteFunc(slices.Sorted(maps.Keys(t.returners)), func(name string) bool { return t.returners[name].Source != "" })
	var folders []string
	for _, dir := range cfg.ModuleDirs {
		folders = append(folders, filepath.Join(dir, "returners"))
	}
	for _, root := range cfg.FileRoots {
		for _, dir := range root.Folders {
			folders = append(folders, filepath.Join(dir, "_returners"))
		}
	}
	return fmt.Sprintf("the built-in %s, and for %s.star in %s", strings.Join(builtIn, ", "), name, strings.Join(folders, ", "))
}

func (r Returner) checkJobCache() error {
	lacking := slices.DeleteFunc([]string{"save_load", "get_load", "prep_jid"}, func(name string) bool { return slices.Contains(r.Others, name) })
	if len(lacking) == 0 {
		return nil
	}
	where := "built in"
	if r.Source != "" {
		where = r.Source
	}
	return fmt.Errorf("the returner '%s' (%s) lacks %s, which a job cache needs; name it under 'return' instead", r.Name, where, strings.Join(lacking, ", "))
}

// tellReturners hands a masked result to some returners, and returns the notes that this gives.
func (j *Job) tellReturners(ctx context.Context, names []string, result Result) []string {
	var notes []string
	for _, name := range names {
		noted := len(j.notes.list)
		err := j.tellReturner(context.WithoutCancel(ctx), name, result)
		notes = append(notes, j.notes.list[noted:]...)
		if err != nil {
			note := fmt.Sprintf("the returner '%s' failed: %v", name, err)
			j.Log(ctx, slog.LevelWarn, note)
			notes = append(notes, note)
		}
	}
	return notes
}

func (j *Job) tellReturner(ctx context.Context, name string, result Result) (err error) {
	defer contain(&err)
	o, err := j.proxy.host.outlet(j.Config(), name)
	if err != nil || o.Effect != Reads && result.DryRun {
		return err
	}
	if last := o.outage.Load(); last != nil && time.Since(last.at) < returnerRest {
		return fmt.Errorf("not tried, since a moment ago %w", last.err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, returnerLimit, errHung)
	defer cancel()
	result.Value = value.Clone(result.Value)
	if o.RunInJob != nil {
		err = o.runInJob(ctx, *j, result)
	} else {
		err = o.runAside(ctx, result)
	}
	if ctx.Err() != nil && err != nil {
		err = errHung
	}
	if errors.Is(err, errHung) || errors.Is(err, ErrUnavailable) {
		o.outage.Store(&outage{at: time.Now(), err: err})
	}
	return err
}

// outlet is a returner under one configuration.
type outlet struct {
	Returner
	config *config.Config
	outage atomic.Pointer[outage]
}

type outage struct {
	at  time.Time
	err error
}

func (h *Host) outlet(cfg *config.Config, name string) (*outlet, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if o := h.outlets[name]; o != nil && o.config == cfg {
		return o, nil
	}
	returner, err := lookup(h.table.returners, ReturnerKind, name)
	if err == nil && returner.Configure != nil {
		returner.Run, err = returner.Configure(cfg)
	}
	if err != nil {
		return nil, err
	}
	h.outlets[name] = &outlet{Returner: returner, config: cfg}
	return h.outlets[name], nil
}

func (o *outlet) runInJob(ctx context.Context, finished Job, result Result) error {
	finished.device, finished.noDevice = nil, errors.New("a returner has no way to the device")
	var unsaved error
	if o.SaveLoad != nil && slices.Contains(jobCaches(o.config), o.Name) {
		unsaved = o.SaveLoad(ctx, &finished, result)
	}
	return errors.Join(unsaved, o.RunInJob(ctx, &finished, result))
}

// runAside does not wait past ctx, which a write to a dead file server would ignore.
func (o *outlet) runAside(ctx context.Context, result Result) error {
	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() { ended <- err }()
		defer contain(&err)
		err = o.Run(ctx, result)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
