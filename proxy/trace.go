package proxy

import (
	"context"

	"goproxy/drivers"
	"goproxy/templates"
)

// Trace returns what follows the job's data into config text. No job has one yet.
func (j *Job) Trace() *templates.Trace { return nil }

// Syntax returns the language of the job's device, or nil if no login names its platform.
func (j *Job) Syntax(ctx context.Context) drivers.Syntax {
	if j.link != nil {
		return j.link.login.driver.Syntax
	}
	l, _ := j.login(ctx) // a job that needs the login has been told what is wrong with it
	return l.driver.Syntax
}
