//go:build interop

package interop

import (
	"context"
	"fmt"
	"testing"

	"goproxy/interop/internal/harness"
)

// A salt is a real salt-master, with a salt-proxy for each device that has been asked for.
type salt struct {
	ctx     context.Context
	t       *testing.T
	master  *harness.Master
	proxies map[string]*harness.Process
}

func startSalt(ctx context.Context, t *testing.T, tree string) *salt {
	master := harness.StartMaster(ctx, t, harness.Salt3006, tree, harness.Settings{"auto_accept": true})
	return &salt{ctx: ctx, t: t, master: master, proxies: map[string]*harness.Process{}}
}

// prepare leaves device's proxy running, with the pillar of the present tree and the grains of the present switch.
func (s *salt) prepare(device string) (err error) {
	if s.proxies[device] != nil {
		_, err = s.run(device, []string{"saltutil.refresh_pillar", "wait=True"}) // It reloads the grains first.
		return err
	}
	if s.proxies[device], err = s.master.StartProxy(s.ctx, s.t, device); err != nil {
		return err
	}
	return s.master.AwaitPing(s.proxies[device], device)
}

// run runs a function, with its arguments as they are typed after the salt command's target.
func (s *salt) run(device string, command []string) (harness.Answer, error) {
	got, err := s.master.Call(device, command...)
	if err != nil {
		err = s.proxies[device].Explain(fmt.Errorf("salt %s %q: %w", device, command, err))
	}
	return got.Answer(), err
}
