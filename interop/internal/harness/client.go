//go:build interop || bench

package harness

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
)

//go:embed client.py
var clientScript string

const defaultGather = 10 // Salt's gather_job_timeout

// A Job is what the salt command would publish.
type Job struct {
	Target  string   `json:"target"`
	Match   string   `json:"match"`   // the target's type; the default is "glob"
	Command []string `json:"command"` // the function and its arguments, as they are typed
	Wait    int      `json:"wait"`    // seconds until silent minions are asked for the job; the default is Timeout
	Gather  int      `json:"gather"`  // seconds that they have to answer that
}

// A Return is one minion's answer to a job.
type Return struct {
	Result  json.RawMessage
	Retcode int
	Out     string // the outputter
	JID     string
}

// Answer returns what the command line of goproxy tells too.
func (r Return) Answer() Answer { return Answer{Result: r.Result, Failed: r.Retcode != 0} }

// Publish runs a job, and returns what came back by minion. The master's client takes one call at a time.
func (m *Master) Publish(job Job) (returns map[string]Return, err error) {
	job.Match = cmp.Or(job.Match, "glob")
	job.Wait = cmp.Or(job.Wait, int(Timeout.Seconds()))
	job.Gather = cmp.Or(job.Gather, defaultGather)
	err = m.ask(Settings{"job": job}, &returns)
	return returns, err
}

var errNoReturn = errors.New("the minion did not return")

// Call runs a function on one device, which must return.
func (m *Master) Call(device string, command ...string) (Return, error) {
	returns, err := m.Publish(Job{Target: device, Command: command})
	got, returned := returns[device]
	if err == nil && !returned {
		err = errNoReturn
	}
	return got, err
}

// Runner calls a runner, as salt-run does, and decodes its result.
func (m *Master) Runner(result any, command ...string) error {
	return m.ask(Settings{"runner": command}, result)
}

func (m *Master) ask(question Settings, value any) error {
	var reply struct {
		Value json.RawMessage
		Error string
	}
	if err := m.client.Ask(question, &reply); err != nil {
		return err
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return json.Unmarshal(reply.Value, value)
}
