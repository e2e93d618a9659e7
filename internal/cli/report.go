package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"goproxy/internal/cli/output"
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/redact"
	"goproxy/value"
)

// format is the value of --out.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
	formatYAML format = "yaml"
	// formatMarkdown is for plans only.
	formatMarkdown format = "markdown"
)

// isData reports whether the format is meant for programs.
func (f format) isData() bool { return f == formatJSON || f == formatYAML }

// colorChoice is the value of --color.
type colorChoice string

const (
	colorAuto   colorChoice = "auto"
	colorAlways colorChoice = "always"
	colorNever  colorChoice = "never"
)

func (a *app) style() output.Style {
	if a.color != colorAuto {
		return output.Style{Color: a.color == colorAlways}
	}
	return output.Style{Color: isTerminal(a.Stdout) && a.Getenv("NO_COLOR") == "" && a.Getenv("TERM") != "dumb"}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// report prints the results of one job: for people as they arrive and then in a
// summary, and for programs as one object at the end.
type report struct {
	*app
	devices  int
	results  map[string]any // by device
	summary  *summary       // nil if there is to be none
	page     func() error   // if it is set, it prints all that is for people
	noted    map[string]bool
	failed   bool
	printErr error
}

func (a *app) newReport(devices int) *report {
	if devices > 1 && a.wantsProgress() {
		a.progress.start(a.Stderr, devices)
	}
	return a.newQuietReport(devices)
}

// newQuietReport returns a report that shows no progress.
func (a *app) newQuietReport(devices int) *report {
	r := &report{app: a, devices: devices, results: map[string]any{}, noted: map[string]bool{}}
	if a.format == formatText && (devices > 1 || a.summaryOnly) {
		r.summary = newSummary()
	}
	return r
}

func (r *report) add(run job.DeviceResult) {
	defer r.progress.hide(1)()
	for _, note := range run.Notes {
		r.note(run.Device, note)
	}
	r.failed = r.failed || !run.Outcome.Succeeded()
	if run.Function == renderFunction && !r.summaryOnly {
		r.summary = nil // it would end up in the saved config text
	}
	if r.summary != nil {
		r.summary.add(run)
	}
	if r.format.isData() {
		r.results[run.Device] = run.Data()
	} else if !r.summaryOnly && r.page == nil {
		r.printErr = cmp.Or(r.printErr, r.print(run))
	}
}

func (r *report) note(device, note string) {
	// A note on a shared file would otherwise come once for each device.
	if !r.noted[note] {
		r.noted[note] = true
		r.warn("%s: note: %s", device, note)
	}
}

func (r *report) print(run job.DeviceResult) error {
	text, isText := run.Return.(string)
	_, isList := run.Return.(*value.List)
	switch {
	case run.Outcome == job.Skipped && run.Function == rollout.ApplyFunction && r.summary != nil:
		return nil // hundreds of these would bury the one failure, and the summary names them
	case run.Error != "":
		r.warn("%s: %s", run.Device, run.Error)
		return nil
	case run.Function == renderFunction && isText:
		return r.printConfig(run.Device, text)
	case output.IsStateRun(run.Return), isList && !run.Outcome.Succeeded() && strings.HasPrefix(run.Function, "state."):
		return output.Highstate(r.Stdout, run.Device, run.Return, r.style())
	}
	return output.Nested(r.Stdout, run.Device, run.Return, r.style())
}

// printConfig prints config text so that it can be saved as it is.
func (r *report) printConfig(device, text string) error {
	if redact.IsMasked(text) {
		r.note(device, "the secrets in this text are masked; to use it on a device, give --show-secrets")
	}
	if r.devices > 1 {
		text = fmt.Sprintf("! device: %s\n%s", device, text)
	}
	if isTerminal(r.Stdout) {
		text = output.Printable(text)
	}
	_, err := io.WriteString(r.Stdout, text)
	return err
}

// printEnd prints what has waited for the last device.
func (r *report) printEnd() error {
	switch {
	case r.format.isData():
		results := &value.Dict{}
		for _, device := range slices.SortedFunc(maps.Keys(r.results), compareIDs) {
			results.Set(device, r.results[device])
		}
		return r.printData(results)
	case r.page != nil:
		return r.page()
	case r.summary == nil:
		return nil
	case !r.summaryOnly:
		fmt.Fprintln(r.Stdout)
	}
	return r.summary.write(r.Stdout, r.style())
}

// finish returns errReported if anything failed.
func (r *report) finish() error {
	r.progress.stop()
	r.printErr = cmp.Or(r.printErr, r.printEnd())
	if r.printErr != nil {
		r.warn("goproxy: the job ran, but its results could not be printed: %v", r.printErr)
		return errors.Join(errReported, r.printErr)
	}
	if r.failed {
		return errReported
	}
	return nil
}

// printOrder yields a job's runs as they end. Config text comes by id instead, so that two renders can be compared.
func printOrder(spec job.Spec, running *job.Job) iter.Seq[job.DeviceResult] {
	return func(yield func(job.DeviceResult) bool) {
		due, ended := slices.SortedFunc(slices.Values(running.Devices), compareIDs), map[string]job.DeviceResult{}
		for run := range running.Results {
			if spec.Function != renderFunction {
				due = []string{run.Device}
			}
			for ended[run.Device] = run; len(due) > 0 && ended[due[0]].Device != ""; due = due[1:] {
				if !yield(ended[due[0]]) {
					return
				}
				delete(ended, due[0])
			}
		}
	}
}
