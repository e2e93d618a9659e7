package proxy

import (
	"context"
	"errors"
	"time"

	"goproxy/drivers"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/source"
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

// KeepConnected makes the device persistent, for the daemon. Its connection and its grains then
// outlive a call, and while it is down its calls fail fast. The daemon calls [Device.Connect],
// and then [Device.HealthCheck] from time to time.
func (d *Device) KeepConnected() { d.persistent.Store(true) }

// Health returns what was last found. It contacts nothing.
func (d *Device) Health() Health {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch conn := d.current; {
	case d.loginErr.State != "":
		return d.loginErr
	case conn == nil || conn.since.IsZero():
		return Health{State: Connecting}
	case conn.fault == nil && d.rt.Snapshot().AwaitsGrains(d.id): // a target by grain or pillar would miss it
		return Health{State: Connecting}
	case conn.fault == nil:
		return Health{State: Up, Since: conn.since}
	case errors.Is(conn.fault, ErrWrongDevice):
		return Health{State: WrongDevice, Since: conn.since, Error: conn.fault.Error()}
	case errors.Is(conn.fault, drivers.ErrLogin):
		return Health{State: Refused, Since: conn.since, Error: conn.fault.Error()}
	default:
		return Health{State: Down, Since: conn.since, Error: conn.fault.Error()}
	}
}

// Connect reads the device's login from the current snapshot, and reaches the
// device with it. It waits for as long as the login's timeout allows.
func (d *Device) Connect(ctx context.Context) {
	call := d.newCall(d.rt.Snapshot(), DryRun)
	if state := d.Health().State; state == Refused || state == Misconfigured || state == NoLogin && !d.isDummy.Load() {
		call.snapshot.ExpirePillar(d.id) // it has given no login that works
	}
	var err error // the health has it
	defer recoverPanic(&err)
	defer call.release()
	call.inputs.takesStale = true
	if err = call.prepare(ctx, awaitGrains); call.conn != nil && !call.unreachable {
		call.takeOver(ctx)
	}
}

// Reach returns why a call on a snapshot would fail before its function is called:
// the device does not answer, refuses the login, or its pillar is broken. It changes nothing.
func (d *Device) Reach(ctx context.Context, snapshot *source.Snapshot) error {
	if health := d.Health(); health.State == Refused && d.keepsLogin(ctx, snapshot) {
		return errors.New(health.Error) // asking again could lock the account, so that is left to the daemon's retries
	}
	return d.with(ctx, snapshot, cachedGrains, func(call *Call) (err error) {
		if call.conn != nil {
			_, err = call.conn.healthCheck(ctx) // a persistent device counts as up until it is next asked
		}
		return err
	})
}

// keepsLogin reports whether a snapshot gives the login that was last tried. It contacts no device.
func (d *Device) keepsLogin(ctx context.Context, snapshot *source.Snapshot) (keeps bool) {
	_ = d.with(ctx, snapshot, loginOnly, func(call *Call) error { // after an error, Reach prepares the call and reports it
		l, err := call.login(ctx)
		d.mu.Lock()
		defer d.mu.Unlock()
		keeps = err == nil && d.current != nil && d.current.login.same(l)
		return nil
	})
	return keeps
}

// HealthCheck keeps an open connection alive, and finds out if it is not. It is much
// cheaper than [Device.Connect]. With always_alive: false it does nothing.
func (d *Device) HealthCheck(ctx context.Context) {
	d.mu.Lock()
	conn := d.current
	if conn == nil || !conn.login.alwaysAlive || conn.users > 0 { // a call that uses the connection checks it
		d.mu.Unlock()
		return
	}
	p := conn.startProbe(ctx, true, conn.needsGrains())
	d.mu.Unlock()
	_, _ = parallel.Receive(ctx, p.done) // the health has the error
}

// setLoginErr records what preparing a call has shown of the device's settings.
func (d *Device) setLoginErr(ctx context.Context, call *Call, err error) {
	var health Health
	switch {
	case ctx.Err() != nil, errors.Is(err, secrets.ErrOtherEnvironment), errors.Is(err, netconfig.ErrBusy), errors.Is(err, ErrStale): // none says anything of the device
		return
	case err != nil && !call.unreachable:
		health = Health{State: Misconfigured, Error: call.masker.Mask(err.Error())}
	case errors.Is(call.noDevice, ErrNoLogin):
		health = Health{State: NoLogin}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isDummy.Store(call.pillar.Has("proxy"))
	if health.Since = d.loginErr.Since; health.State != d.loginErr.State {
		health.Since = time.Now()
	}
	if d.loginErr = health; health.State == NoLogin {
		d.dropConnection()
	}
}

// close ends the probe under way, and closes the connection once no call uses it.
func (d *Device) close() {
	d.mu.Lock()
	var orphan *probe
	if conn := d.current; conn != nil && conn.users == 1 {
		orphan = conn.probe
	}
	d.persistent.Store(false)
	d.dropConnection()
	d.mu.Unlock()
	if orphan != nil {
		orphan.cancel()
		<-orphan.done
	}
}
