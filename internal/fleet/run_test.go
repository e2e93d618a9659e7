package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/proxy"
)

func devices() fleet.Selection { return fleet.Selection{IDs: strings.Fields("a b c d e")} }

// timeline returns, by device, the second at which each run started and its outcome.
func timeline(running *job.Job, began time.Time) string {
	var runs []string
	for run := range running.Results {
		runs = append(runs, fmt.Sprintf("%s@%.0f:%s", run.Device, run.Started.Sub(began).Seconds(), run.Outcome))
	}
	slices.Sort(runs)
	return strings.Join(runs, " ")
}

// slowly takes a second, or three for the device a, and fails on some devices.
func slowly(failing string) func(context.Context, string) error {
	return func(ctx context.Context, device string) error {
		takes := time.Second
		if device == "a" {
			takes = 3*time.Second + time.Millisecond
		}
		select {
		case <-time.After(takes):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if strings.Contains(failing, device) {
			return errors.New("it broke")
		}
		return nil
	}
}

func TestPace(t *testing.T) {
	batch := func(text string) job.Batch {
		b, err := job.ParseBatch(text)
		must(t, err)
		return b
	}
	for name, test := range map[string]struct {
		pace          job.Strategy
		failing, want string
	}{
		"all at once":         {job.Strategy{}, "b", "a@0:ok b@0:failed c@0:ok d@0:ok e@0:ok"},
		"a sliding window":    {job.Strategy{Parallel: 2}, "", "a@0:ok b@0:ok c@1:ok d@2:ok e@3:ok"},
		"batches":             {job.Strategy{Batch: batch("2")}, "", "a@0:ok b@0:ok c@3:ok d@3:ok e@4:ok"},
		"a share rounds up":   {job.Strategy{Batch: batch("50%")}, "", "a@0:ok b@0:ok c@0:ok d@3:ok e@3:ok"},
		"a window in a batch": {job.Strategy{Batch: batch("3"), Parallel: 2}, "", "a@0:ok b@0:ok c@1:ok d@3:ok e@3:ok"},
		"a limit":             {job.Strategy{MaxFailures: 2}, "ac", "a@0:failed b@3:ok c@4:failed d@5:skipped e@5:skipped"},
		"a limit in batches":  {job.Strategy{Batch: batch("2"), MaxFailures: 1}, "b", "a@0:ok b@3:failed c@4:skipped d@4:skipped e@4:skipped"},
		"a limit starts with one device, and doubles": {job.Strategy{MaxFailures: 1}, "", "a@0:ok b@3:ok c@3:ok d@4:ok e@4:ok"},
		"it stops doubling at a failure":              {job.Strategy{MaxFailures: 3}, "a", "a@0:failed b@3:ok c@4:ok d@5:ok e@6:ok"},
		"the first device fails alone":                {job.Strategy{MaxFailures: 1}, "abcde", "a@0:failed b@3:skipped c@3:skipped d@3:skipped e@3:skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			runner := fleet.Runner{Runtime: newRuntime(t, nil, slowly(test.failing))}
			synctest.Test(t, func(t *testing.T) {
				running, err := runner.Start(t.Context(), job.Spec{Request: proxy.Request{Function: "t.write"}, Strategy: test.pace}, devices())
				must(t, err)
				check(t, "the runs", timeline(running, time.Now()), test.want)
			})
		})
	}
}

func TestEndingAJobEarly(t *testing.T) {
	why := errors.New("enough")
	for name, test := range map[string]struct {
		end  func(*job.Job, context.CancelFunc)
		want string
	}{
		"Stop":    {func(j *job.Job, _ context.CancelFunc) { j.Stop(why) }, "a@0:ok b@0:ok c@1:skipped d@1:skipped e@1:skipped"},
		"Cancel":  {func(j *job.Job, _ context.CancelFunc) { j.Cancel(why) }, "a@0:failed b@0:failed c@0:skipped d@0:skipped e@0:skipped"},
		"context": {func(_ *job.Job, cancel context.CancelFunc) { cancel() }, "a@0:failed b@0:failed c@0:skipped d@0:skipped e@0:skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			runner := fleet.Runner{Runtime: newRuntime(t, nil, slowly(""))}
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				began := time.Now()
				running, err := runner.Start(ctx, job.Spec{Request: proxy.Request{Function: "t.write"}, Strategy: job.Strategy{Parallel: 2}}, devices())
				must(t, err)
				synctest.Wait()
				test.end(running, cancel)
				time.Sleep(time.Hour)
				if len(running.Results) != len(running.Devices) {
					t.Error("the job has not ended while nobody read its results")
				}
				check(t, "the runs", timeline(running, began), test.want)
			})
		})
	}
}

func TestBadBatches(t *testing.T) {
	for _, text := range []string{"0", "-1", "101%", "%", "1.5", "ten"} {
		if _, err := job.ParseBatch(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestWithoutAHistoryOnlyReadingJobsRun(t *testing.T) {
	ran := 0
	rt := newRuntime(t, salttest.Files{"file": "in the way"}, func(context.Context, string) error { ran++; return nil })
	runner, one := fleet.Runner{Runtime: rt, History: job.NewStore("file/state", 0)}, fleet.Selection{IDs: []string{"a"}}
	if _, err := runner.Start(t.Context(), job.Spec{Request: proxy.Request{Function: "t.write"}}, one); !errors.Is(err, fleet.ErrHistory) || ran > 0 {
		t.Errorf("got the error %v and %d runs", err, ran)
	}
	running, err := runner.Start(t.Context(), job.Spec{Request: proxy.Request{Function: "t.read"}}, one)
	must(t, err)
	if run := <-running.Results; run.Outcome != job.OK || !strings.Contains(fmt.Sprint(run.Notes), "missing from the job history") {
		t.Errorf("got %+v", run)
	}
}
