package netconfig

import (
	"context"
	"errors"
	"fmt"

	"goproxy/drivers"
)

// ErrNoPersistence is the refusal of a Set that the device would not save.
var ErrNoPersistence = errors.New("refusing a gNMI Set that the device would not save, and would lose at a reload")

// checkPersistence refuses a Set unless the config that it leaves has the device save it.
func (h *Handle) checkPersistence(configs drivers.Configs) error {
	saver, ok := h.syntax.(drivers.AutoSaver)
	switch {
	case !ok || saver.SavesSets(configs.Proposed):
		return nil
	case saver.SavesSets(configs.Running):
		return fmt.Errorf("%w: the change turns persistence off, which only a merge with allow_lockout: True may do. "+
			"Keep these lines in the config:\n%s", ErrNoPersistence, saver.AutoSaveText())
	}
	return fmt.Errorf("%w: persistence is off. First add these lines, on the device or with an earlier state:\n%s", ErrNoPersistence, saver.AutoSaveText())
}

// foreseePersistence is checkPersistence for a dry run, in which an earlier load may have turned persistence on.
func (h *Handle) foreseePersistence(configs drivers.Configs) error {
	if h.persistencePlanned {
		return nil
	}
	return h.checkPersistence(configs)
}

// endsPersistence reports whether a load turns persistence off on purpose: by a line that says so, and past the guard.
// Such a change cannot be saved.
func (h *Handle) endsPersistence(l load, configs drivers.Configs) bool {
	saver, ok := h.syntax.(drivers.AutoSaver)
	return ok && l.AllowLockout && !l.Replace && saver.SavesSets(configs.Running) && !saver.SavesSets(configs.Proposed)
}

// takesSets reports whether the connection loads config text with a Set.
func (h *Handle) takesSets() bool { return h.stager == nil && !h.live && !h.standsForSessions() }

// notePersistence remembers a load that would turn persistence on.
func (h *Handle) notePersistence(configs drivers.Configs) {
	if saver, ok := h.syntax.(drivers.AutoSaver); ok && !saver.SavesSets(configs.Running) && saver.SavesSets(configs.Proposed) {
		h.persistencePlanned = true
	}
}

// saveBySet has a device without a save command save its config, by a Set of lines that it has already.
func (h *Handle) saveBySet(ctx context.Context, running string) error {
	saver, saves := h.syntax.(drivers.AutoSaver)
	setter, sets := h.writer.(drivers.Setter)
	if !saves || !sets || !saver.SavesSets(running) {
		return errors.New(h.lacks("way to save while persistence is off"))
	}
	commands, err := h.syntax.Split(saver.AutoSaveText())
	if err != nil {
		return err
	}
	if _, err := h.checkNoConflict(ctx, ""); err != nil {
		return err
	}
	if !h.options.isOurs() {
		return ErrNotOwner
	}
	if err := setter.Set(ctx, commands, false); err != nil {
		return h.trackLogin(err)
	}
	if running, err = h.inspector.Config(ctx, drivers.Running); err != nil {
		return err
	}
	return h.compareStartup(ctx, running)
}
