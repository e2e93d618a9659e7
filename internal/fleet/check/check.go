// Package check finds what in a tree will not work, and contacts no device.
//
// It looks twice. It reads the text of every file, which covers the branches that
// no device takes but knows only what is spelt out. Then it renders pillar and the
// highstate for each device. A fault that both find, or that many devices share,
// is one finding. No message holds a secret that a job would mask.
package check

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"

	"goproxy/internal/fleet"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/templates"
)

// Report is the outcome of a check.
type Report struct {
	Findings       []Finding // by file and line
	Files, Devices int       // how many were checked
}

// Count returns the number of findings of one severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Run checks the host's tree, for the devices that who names or else the whole fleet.
// The error is for a check that could not be made.
func Run(ctx context.Context, host *proxy.Host, who fleet.Who) (Report, error) {
	var (
		all   ledger
		files int
	)
	err := host.Survey(ctx, func(ctx context.Context, job *proxy.Job) error {
		s := newSurvey(job)
		err := s.run(ctx, host.Snapshot())
		all.addFromText(s.findings)
		files = len(s.paths)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	ids, err := devices(ctx, host, who)
	if broken, ok := errors.AsType[*templates.Error](err); ok {
		all.add(findingOf(broken.Error(), broken.Position, Error), "")
	} else if err != nil {
		return Report{}, err
	}
	for i, findings := range examineAll(ctx, host, ids) {
		for _, f := range findings {
			all.add(f, ids[i])
		}
	}
	return Report{Findings: all.sorted(), Files: files, Devices: len(ids)}, context.Cause(ctx)
}

func devices(ctx context.Context, host *proxy.Host, who fleet.Who) ([]string, error) {
	if len(who.IDs) == 0 && who.Target == "" {
		return fleet.Inventory(ctx, host)
	}
	selection, err := fleet.Select(ctx, host, who)
	return selection.All(), err // what kept the target from being tried is a finding
}

// examineAll returns the findings of each device.
func examineAll(ctx context.Context, host *proxy.Host, ids []string) [][]Finding {
	findings := make([][]Finding, len(ids))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, id := range ids {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			findings[i] = examine(ctx, host, id)
		})
	}
	running.Wait()
	return findings
}

// topOf is where a finding goes that belongs to a whole tree.
func topOf(files *tree.Snapshot, name string) templates.Position {
	file, _ := files.Read(tree.Base, name)
	return templates.Position{File: cmp.Or(file.Path, name), Line: 1}
}
