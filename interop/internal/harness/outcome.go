//go:build interop || bench

package harness

import (
	"bytes"
	"encoding/json"
	"strings"

	"goproxy/internal/lab/eos"
)

// An Outcome is all that must be equal on both sides after a job.
type Outcome struct {
	Result           any
	Failed           bool
	Running, Startup string
	Commits          int
	PendingSessions  int
	TimerRunning     bool
}

// An Answer is what a job returned for its device.
type Answer struct {
	Result json.RawMessage
	Failed bool
}

// Observe returns the outcome of the job that has just given a on device.
func Observe(a Answer, device *eos.Switch) (Outcome, error) {
	decoder := json.NewDecoder(bytes.NewReader(a.Result))
	decoder.UseNumber() // 1 and 1.0 differ in a template.
	var result any
	if err := decoder.Decode(&result); err != nil {
		return Outcome{}, err
	}
	if a.Failed && isMessage(result) {
		result = anyMessage
	}
	return Outcome{
		Result:          steady(result),
		Failed:          a.Failed,
		Running:         device.Running(),
		Startup:         device.Startup(),
		Commits:         device.Commits(),
		PendingSessions: len(device.Pending()),
		TimerRunning:    device.Timer() != "",
	}, nil
}

// What stands in for the parts of a result that may differ. They must still be there.
const (
	anyMessage = "<an error, in each side's words>"
	anyTime    = "<time>"
)

// isMessage reports whether a failed job's result is only words: an exception, or a list of compile errors.
func isMessage(result any) bool {
	switch result := result.(type) {
	case string:
		return result != ""
	case []any:
		return len(result) > 0 && isMessage(result[0])
	}
	return false
}

// steady replaces, in place, what depends on the host's clock and the errors that goproxy words in its own way.
func steady(result any) any {
	switch result := result.(type) {
	case []any:
		for i, item := range result {
			result[i] = steady(item)
		}
	case map[string]any:
		for key, item := range result {
			result[key] = steady(item)
		}
		for _, key := range []string{"start_time", "duration", "uptime"} {
			if result[key] != nil {
				result[key] = anyTime
			}
		}
		if result["result"] == false {
			steadyFailure(result)
		}
	}
	return result
}

// steadyFailure keeps only the state runner's comments, which goproxy matches.
func steadyFailure(result map[string]any) {
	delete(result, "traceback") // Python's
	comment, _ := result["comment"].(string)
	fromRunner := strings.HasPrefix(comment, "One or more requisite failed") ||
		strings.HasPrefix(comment, "The following requisites were not found")
	if comment != "" && !fromRunner {
		result["comment"] = anyMessage
	}
}
