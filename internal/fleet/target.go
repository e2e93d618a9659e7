package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/match"
	"goproxy/proxy"
	"goproxy/value"
)

// ErrNeedsContact is why a device is undecided that [Settle] can decide.
var ErrNeedsContact = errors.New("that depends on grains which only the device knows; " +
	"apply and call ask it, and 'goproxy call --target \"*\" test.ping' keeps the built-in ones for other commands")

// verdict is whether a target matches one device.
type verdict struct {
	matched, unreachable bool
	err                  error
}

// add puts a device where its verdict says.
func (s *Selection) add(id string, v verdict) {
	if v.err != nil {
		err := fmt.Errorf("cannot tell whether the target matches: %w", v.err)
		s.Undecided = append(s.Undecided, Undecided{ID: id, Err: err, place: len(s.IDs), unreachable: v.unreachable})
	} else if v.matched {
		s.IDs = append(s.IDs, id)
	}
}

func (s *Selection) addMatches(ctx context.Context, host *proxy.Host, target string, inventory func() ([]string, error)) error {
	snapshot := host.Snapshot()
	if _, err := (match.Subject{Nodegroups: snapshot.Config().Nodegroups}).Match(match.Compound, target); err != nil {
		return fmt.Errorf("the target %q: %w", target, err)
	}
	ids, err := inventory()
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return fmt.Errorf("%w: the fleet is empty; list its ids under 'devices:' in the configuration, or use --device", ErrNoDevice)
	}
	ids = distinct(slices.Concat(s.IDs, ids))[len(s.IDs):]
	m := matcher{host: host, target: target, pillarReadsDevice: sync.OnceValue(func() bool { return pillarReadsDevice(snapshot) })}
	for i, v := range across(ids, runtime.GOMAXPROCS(0), func(id string) verdict { return m.offline(ctx, id) }) {
		s.add(ids[i], v)
	}
	return context.Cause(ctx)
}

// matcher tries one target on devices.
type matcher struct {
	host              *proxy.Host
	target            string
	pillarReadsDevice func() bool
}

// offline compiles a device's pillar only if its id does not settle the matter.
func (m matcher) offline(ctx context.Context, id string) verdict {
	bare := match.Subject{ID: id, Nodegroups: m.host.Snapshot().Config().Nodegroups}
	matched, sure, err := bare.MatchDespite(match.Gaps{Grain: func(string) bool { return true }, Pillar: true}, m.target)
	if sure || err != nil {
		return verdict{matched: matched, err: err}
	}
	bug := m.host.Proxy(id).Examine(ctx, func(_ context.Context, job *proxy.Job, unprepared error) {
		if lacked := job.Lacks(); len(lacked) > 0 {
			// A daemon that has joined a master may take the job. Grains are the same there, and pillar is not.
			gaps := match.Gaps{Grain: job.GuessesGrain, Pillar: true}
			matched, sure, err = job.Renderer().Subject().MatchDespite(gaps, m.target)
			if !sure || unprepared != nil || slices.ContainsFunc(lacked, func(u config.Unread) bool { return !u.MasterReads }) {
				err = job.Config().Refuse(lacked...)
			}
			return
		}
		pillarInDoubt := job.LacksGrains() || job.HasPlaceholders() && m.pillarReadsDevice()
		if unprepared != nil {
			if err = errors.New(job.Mask(unprepared.Error())); errors.Is(unprepared, proxy.ErrOffline) || pillarInDoubt {
				err = fmt.Errorf("%w; without it, %w", ErrNeedsContact, err)
			}
			return
		}
		gaps := match.Gaps{Grain: job.GuessesGrain, Pillar: pillarInDoubt}
		if matched, sure, err = job.Renderer().Subject().MatchDespite(gaps, m.target); err == nil && !sure {
			err = ErrNeedsContact
		}
	})
	return verdict{matched: matched, err: cmp.Or(bug, err)}
}

// pillarReadsDevice reports whether the text of a pillar file, or its nodegroup, reads
// a grain that only a device knows, or reads grains by a name that it computes.
func pillarReadsDevice(snapshot *proxy.Snapshot) bool {
	reading := regexp.MustCompile(strings.ReplaceAll(strings.Join([]string{
		`(grain(s|_pcre)?(\.\w+)?|config\.get)[\[\]('" .=]+NAME\b`, // grains['model'], salt['grains.get']('model')
		`[GP]\W?@(NAME\b|\*)`,                    // G@model:7050*
		`(?m:^\s*['"]?NAME:\S.*:\s*$)`,           // a top file's target, with "match: grain"
		`,\s*['"]NAME['"]\s*\)`,                  // filter_by({...}, 'model')
		`grains\s*(-?[%}]}|[,)|]|\[\s*\w)`,       // all of them at once, or grains[name]
		`grains\.(items|get['"\]]*\(\s*\w+[,)])`, // likewise
	}, "|"), "NAME", "("+strings.Join(proxy.DeviceGrains(), "|")+")"))
	inGroups := reading.MatchString(value.Repr(snapshot.Config().Nodegroups))
	return snapshot.PillarFiles().AnyText(func(text string) bool {
		return reading.MatchString(text) || inGroups && (strings.Contains(text, "N@") || strings.Contains(text, "nodegroup"))
	})
}

// Settle asks the devices that are undecided for want of their grains, so many at
// once or else [DefaultParallel], and tries the target on them again. It only reads.
func Settle(ctx context.Context, host *proxy.Host, target string, parallel int, selection Selection) (Selection, error) {
	if len(selection.Undecided) == 0 {
		return selection, nil
	}
	verdicts := across(selection.Undecided, cmp.Or(parallel, DefaultParallel), func(device Undecided) (v verdict) {
		if errors.Is(device.Err, ErrNeedsContact) {
			v.unreachable, v.err = host.Proxy(device.ID).Visit(ctx, func(_ context.Context, job *proxy.Job) (err error) {
				v.matched, err = job.Renderer().Subject().Match(match.Compound, target)
				return err
			})
		}
		return v
	})
	settled, taken := Selection{controls: selection.controls}, 0
	for i, device := range selection.Undecided {
		upTo := min(max(device.place, taken), len(selection.IDs))
		settled.IDs, taken = append(settled.IDs, selection.IDs[taken:upTo]...), upTo
		if errors.Is(device.Err, ErrNeedsContact) {
			settled.add(device.ID, verdicts[i])
		} else {
			settled.Undecided = append(settled.Undecided, device)
		}
	}
	settled.IDs = append(settled.IDs, selection.IDs[taken:]...)
	return settled, cmp.Or(context.Cause(ctx), settled.checkAny(target))
}
