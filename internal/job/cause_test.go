package job_test

import (
	"testing"

	"goproxy/internal/job"
	"goproxy/value"
)

func TestTheCauseIsTheStateThatFailedByItself(t *testing.T) {
	failed := func(number int, comment string) *value.Dict {
		return value.NewDict("result", false, "comment", comment, "__run_num__", number)
	}
	result := job.DeviceResult{Return: value.NewDict(
		"netconfig_|-last_|-last_|-managed", failed(2, "One or more requisite failed"),
		"netconfig_|-first_|-first_|-managed", failed(0, "not made, since the state 'bad' failed"),
		"netconfig_|-bad_|-bad_|-managed", failed(1, "the device rejected a line"),
	)}
	if got, want := result.Cause(), "bad: the device rejected a line"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
