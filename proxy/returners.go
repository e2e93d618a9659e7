package proxy

import (
	"context"
	"errors"
	"strings"

	"goproxy/value"
)

// returners lists the names in the `return` setting: a list, or names with commas between them.
func (s *Snapshot) returners() []string {
	setting := s.config.Opts.Get("return")
	items, isList := value.Items(setting)
	if !isList && value.Truth(setting) {
		items = []any{setting}
	}
	var names []string
	for _, item := range items {
		for name := range strings.SplitSeq(value.Str(item), ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// deliver gives the returner its own copy of a result.
func (r Returner) deliver(ctx context.Context, job *Job, result Result) (err error) {
	defer contain(&err)
	if r.Effect != Reads && result.DryRun {
		return nil
	}
	result.Value = value.Clone(result.Value)
	if r.RunInJob != nil {
		finished := *job
		finished.device, finished.noDevice = nil, errors.New("a returner has no way to the device")
		return r.RunInJob(context.WithoutCancel(ctx), &finished, result)
	}
	return r.Run(context.WithoutCancel(ctx), result)
}
