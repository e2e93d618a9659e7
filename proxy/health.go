package proxy

import (
	"context"
	"errors"
	"time"

	"goproxy/drivers"
	"goproxy/internal/salt/secrets"
	"goproxy/netconfig"
)

// Health is what is known of a device.
type Health struct {
	State HealthState
	// Since is when it came into this state, and Error why, with secrets masked.
	Since time.Time
	Error string
}

// HealthState tells whether jobs can reach a device.
type HealthState string

// The states of a device.
const (
	Connecting    HealthState = "connecting" // its first contact is not over
	Up            HealthState = "up"
	Down          HealthState = "down"
	Refused       HealthState = "refused"       // it does not accept the login
	WrongDevice   HealthState = "wrong-device"  // other hardware answers at its address
	Misconfigured HealthState = "misconfigured" // its pillar or its login is broken
	NoLogin       HealthState = "no-login"      // only functions that need no device run
)

// Hold makes this a long-lived proxy. Its connection and its grains then outlive
// a job, and while the device is down its jobs fail fast. The holder calls
// [Proxy.Connect], and then [Proxy.Tend] from time to time.
func (p *Proxy) Hold() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = true
}

func (p *Proxy) isHeld() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held
}

// Health returns what was last found. It contacts nothing.
func (p *Proxy) Health() Health {
	p.mu.Lock()
	unfit, k := p.unfit, p.current
	p.mu.Unlock()
	switch {
	case unfit.State != "":
		return unfit
	case k == nil:
		return Health{State: Connecting}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.since.IsZero():
		return Health{State: Connecting}
	case k.fault == nil && p.host.Snapshot().masterLacksGrains(p.id): // a target by grain or pillar would miss it
		return Health{State: Connecting}
	case k.fault == nil:
		return Health{State: Up, Since: k.since}
	case errors.Is(k.fault, ErrWrongDevice):
		return Health{State: WrongDevice, Since: k.since, Error: k.fault.Error()}
	case errors.Is(k.fault, drivers.ErrLogin):
		return Health{State: Refused, Since: k.since, Error: k.fault.Error()}
	}
	return Health{State: Down, Since: k.since, Error: k.fault.Error()}
}

// Connect reads the device's login from the current snapshot, and reaches the
// device with it. It waits for as long as the login's timeout allows.
func (p *Proxy) Connect(ctx context.Context) {
	job := p.newJob(p.host.Snapshot(), DryRun)
	job.doubtPillar(p.Health().State)
	var err error // the health has it
	defer contain(&err)
	defer job.release()
	if err = job.prepare(ctx, awaitGrains); job.link != nil && !job.unreachable {
		job.takeOver(ctx)
	}
}

// Tend keeps an open connection alive, and finds out if it is not. It is much
// cheaper than [Proxy.Connect]. With always_alive: false it does nothing.
func (p *Proxy) Tend(ctx context.Context) {
	p.mu.Lock()
	k := p.current
	p.mu.Unlock()
	if k != nil && k.login.alwaysAlive {
		k.keepAlive(ctx)
	}
}

// setUnfit records what preparing a job has shown of the device's settings.
func (p *Proxy) setUnfit(ctx context.Context, job *Job, err error) {
	var unfit Health
	switch {
	case ctx.Err() != nil, errors.Is(err, secrets.ErrOtherEnvironment), errors.Is(err, netconfig.ErrBusy): // none says anything of the device
		return
	case err != nil && !job.unreachable:
		unfit = Health{State: Misconfigured, Error: job.masker.Mask(err.Error())}
	case errors.Is(job.noDevice, ErrNoLogin):
		unfit = Health{State: NoLogin}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if unfit.Since = p.unfit.Since; unfit.State != p.unfit.State {
		unfit.Since = time.Now()
	}
	if p.unfit = unfit; unfit.State == NoLogin {
		p.dropLink()
	}
}

// close ends the probe under way, and closes the connection once no job uses it.
func (p *Proxy) close() {
	p.mu.Lock()
	k := p.current
	p.held = false
	p.dropLink()
	p.mu.Unlock()
	if k == nil {
		return
	}
	k.mu.Lock()
	probe, alone := k.probe, k.users == 1
	k.mu.Unlock()
	if probe != nil && alone {
		probe.cancel()
		<-probe.done
	}
}
