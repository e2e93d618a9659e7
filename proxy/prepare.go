package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/internal/salt/pillar"
	"goproxy/internal/salt/secrets"
	"goproxy/netconfig"
	"goproxy/value"
)

// ErrOffline is why an [Offline] job cannot contact its device.
var ErrOffline = errors.New("this needs the device, which this command does not contact")

// errNotYet is why pillar's first compilation cannot contact the device.
var errNotYet = errors.New("the device cannot be asked before pillar has given its login")

// PillarError reports that pillar did not compile. No function runs then.
type PillarError struct {
	Err error
}

func (e *PillarError) Error() string { return ErrPillar.Error() + ":\n" + e.Err.Error() }

// ErrPillar is what every [*PillarError] is, also once its message has been masked.
var ErrPillar = errors.New("pillar failed to render")

// Is reports whether target is [ErrPillar].
func (e *PillarError) Is(target error) bool { return target == ErrPillar }

// Unwrap returns the errors of the broken files, joined.
func (e *PillarError) Unwrap() error { return e.Err }

// approach is how a job comes by its device's grains.
type approach int

const (
	skipGrains   approach = iota // it starts without them
	askGrains                    // it fails fast if a held device is down
	freshGrains                  // the same, but it does not make do with cached ones
	lockedGrains                 // they are fresh under the device's lock, which it keeps
	awaitGrains                  // it proves that the device is there, for as long as that takes
)

func (f Function) approach() approach {
	switch {
	case f.BeforeContact:
		return skipGrains
	case f.Effect == Reads, f.OnlyExecs:
		return askGrains
	case f.writesElsewhere:
		return freshGrains
	}
	return lockedGrains // a dry run too, so that it shows what the real run would do
}

// prepare gives the job its grains, its pillar and its device.
//
// Pillar holds the login, and may depend on grains that only the device knows.
// So it is compiled twice: first for the login alone, forgiving the files that
// break, and again once the grains are there.
func (j *Job) prepare(ctx context.Context, approach approach) (err error) {
	if j.mode != Offline {
		defer func() { j.proxy.setUnfit(ctx, j, err) }()
	}
	if err := j.enrol(ctx); err != nil {
		return err
	}
	if err := j.checkInputs(false); err != nil {
		return err
	}
	defer func() {
		if err == nil {
			err = j.checkInputs(true)
		}
	}()
	if approach != skipGrains && approach != awaitGrains {
		if l, cached := j.resume(ctx); cached != nil {
			grains, err := j.askForGrains(ctx, approach)
			if err != nil || grains.same(cached) {
				return err
			}
			return j.learn(ctx, &l, grains)
		}
	}
	j.noDevice = errNotYet
	pillarErr := j.learn(ctx, nil, nil)

	l, err := j.login(ctx)
	switch {
	case err != nil && pillarErr != nil:
		return j.checkIsDevice(ctx, pillarErr)
	case lacksSecret(l, pillarErr):
		return pillarErr
	case errors.Is(err, ErrNoLogin), errors.Is(err, errControl) && j.Master() != nil: // the master expects it to answer
		j.noDevice = ErrNoLogin
		return j.checkIsDevice(ctx, nil)
	case errors.Is(err, errControl):
		return err
	case err != nil:
		return j.checkIsDevice(ctx, err)
	}

	j.masker.FindInLine = netconfig.SecretFinder(l.driver.Syntax)
	j.concealLogin(l)
	grains, err := j.reach(ctx, l, approach)
	if j.link != nil {
		j.link.setSources(j.loginSources())
	}
	if j.unreachable {
		j.recallGrains(ctx, &l)
	}
	if err != nil || grains == nil {
		return err
	}
	j.notes.clear() // the second compilation repeats those that still hold
	if j.placeholders = j.mode == Offline && grains.Serial == placeholderText; j.placeholders {
		j.Note("the device was never contacted, so its grains other than os and vendor are placeholders")
	}
	return j.learn(ctx, &l, grains)
}

// learn replaces the job's grains, and then its pillar. The login and the device's grains may be nil.
func (j *Job) learn(ctx context.Context, l *login, device *deviceGrains) error {
	cfg := j.snapshot.config
	j.grains, j.lacksGrains = buildGrains(cfg, j.proxy.id, l, device), false
	j.addRosterGrains()
	j.concealSettings()
	if j.wholeGrains = device != nil && j.mode != Offline; j.Master() != nil {
		if err := j.addGrains(ctx); err != nil {
			return err
		}
		return j.takePillar(j.Master().HeldPillar(ctx, j.pillarQuery()))
	}
	return cmp.Or(j.addGrains(ctx), j.compilePillar(ctx, cfg.PillarEnv))
}

// lacksSecret reports whether pillar broke on a secret that the login may need.
// Trying such a login would hide the cause, and could lock the account.
func lacksSecret(l login, pillarErr error) bool {
	_, undecrypted := errors.AsType[*secrets.BlockError](pillarErr)
	_, notFound := errors.AsType[*secrets.LookupError](pillarErr)
	return undecrypted || notFound && l.Password == ""
}

// reach gives the job its device, and returns the device's grains if the job needs them.
func (j *Job) reach(ctx context.Context, l login, approach approach) (*deviceGrains, error) {
	if j.mode == Offline {
		j.noDevice = ErrOffline
		if grains, found, err := j.lastContact().Read(); found {
			return &grains, nil
		} else if err != nil && j.lease != nil { // placeholders could give it another device's schedule
			return nil, err
		}
		return placeholderGrains(j.proxy.id, l.driver), nil
	}
	var err error
	if j.link, err = j.proxy.join(l, j.Records()); err != nil {
		return nil, err
	}
	j.device, j.noDevice = j.link.device.Begin(j.Note), nil
	j.device.ShareLock(j.outer)
	if j.Held() {
		j.device.Remember()
	}
	if j.readOnly {
		j.device = j.device.ReadOnly()
	}
	if approach == skipGrains {
		// The function may do without the device, but must not wait for a dead one.
		if j.Held() && j.proxy.Health().State != Up {
			if _, err := j.link.contact(ctx, true); err != nil {
				j.device.Lose(err)
			}
		}
		j.requireFreshGrains()
		return nil, nil
	}
	return j.askForGrains(ctx, approach)
}

func (j *Job) askForGrains(ctx context.Context, approach approach) (grains *deviceGrains, err error) {
	switch approach {
	case awaitGrains:
		grains, err = j.link.tend(ctx)
	case freshGrains, lockedGrains:
		grains, err = j.freshGrains(ctx, approach == lockedGrains)
	default:
		grains, err = j.link.contact(ctx, j.Held())
	}
	j.unreachable = err != nil && ctx.Err() == nil && !errors.Is(err, netconfig.ErrBusy)
	return grains, err
}

// compilePillar replaces the job's pillar. What pillar files call can only read.
func (j *Job) compilePillar(ctx context.Context, env string) error {
	compiler := j.AsReadOnly()
	compiler.setPillar(&value.Dict{})
	rendered := j.masker.Record()
	compiled, err := pillar.Compile(ctx, compiler.PillarRenderer(), env)
	if compiled == nil {
		compiled = &value.Dict{}
	}
	j.entry.overPillar(compiled)
	j.setPillar(compiled)
	err = errors.Join(err, j.Secrets().DecryptPillar(ctx, j.snapshot.config, compiled))
	rendered(compiled)
	if cause := context.Cause(ctx); cause != nil {
		return fmt.Errorf("compiling pillar: %w", cause)
	}
	if err != nil {
		return &PillarError{Err: err}
	}
	return nil
}

// release lets the next job have the device.
func (j *Job) release() {
	if j.link == nil {
		return
	}
	j.unreachable = j.unreachable || j.device.Lost() != nil
	j.link.learn(j.device)
	j.device.End()
	j.link.leave()
}
