package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/statedir"
)

// ErrWrongDevice reports that the hardware which answers at a device's address is not known to be that device.
var ErrWrongDevice = errors.New("nothing was changed, since this may be the wrong device")

// serial returns the serial number, or "" if the device has none.
func (g *deviceGrains) serial() string {
	if serial := strings.ToUpper(strings.TrimSpace(g.Serial)); serial != "UNKNOWN" { // NAPALM's word for none
		return serial
	}
	return ""
}

// hardwareID returns what tells this hardware from any other, or "" if nothing does.
func (g *deviceGrains) hardwareID() string { return cmp.Or(g.serial(), g.SystemMAC) }

func (g *deviceGrains) isSameHardware(known *deviceGrains) bool {
	if known.serial() != "" {
		return g.serial() == known.serial()
	}
	return known.SystemMAC == "" || g.SystemMAC == known.SystemMAC
}

func (g *deviceGrains) describeHardware() string {
	id := "no serial number"
	if g.serial() != "" {
		id = "serial " + g.serial()
	} else if g.SystemMAC != "" {
		id = "system MAC " + g.SystemMAC
	}
	return fmt.Sprintf("%s (hostname %q, %s)", id, g.Hostname, g.Model)
}

func lastContactOf(records statedir.Store, id string) statedir.Record[deviceGrains] {
	return statedir.On[deviceGrains](records, "grains", id, 1)
}

// ownerOf is where the id that some hardware is known by is kept.
func (conn *connection) ownerOf(hardware *deviceGrains) statedir.Record[string] {
	return statedir.On[string](conn.records, "serials", hardware.hardwareID(), 1)
}

// checkHardware ties a device's id to the hardware that answered at its first contact. It stores
// the grains that the device has just given, unless they are those of other hardware.
func (conn *connection) checkHardware(ctx context.Context, now *deviceGrains) error {
	record := lastContactOf(conn.records, conn.id)
	known, _, err := record.Read()
	switch {
	case err != nil && !errors.Is(err, statedir.ErrDamaged):
		return fmt.Errorf("%w: %w", errUnchecked, err)
	case !now.isSameHardware(&known):
		return conn.wrongDevice("%s answers at %s, but %s had %s at its last contact", now.describeHardware(), conn.login.address(), conn.id, known.describeHardware())
	case known.hardwareID() == "", !known.Accepted && conn.isUnclaimed(now): // earlier releases stored grains without this check
		if err := conn.rt.checkAddress(ctx, conn.id, conn.login.address()); err != nil {
			return err
		}
	}
	if now.Accepted = known.Accepted; !now.Accepted {
		switch owner := conn.claim(now); {
		case owner == conn.id:
		case conn.rt.wasRenamed(ctx, owner, conn.id):
			conn.reassign(now)
		default:
			return conn.wrongDevice("%s answers at %s, and is known as %s", now.describeHardware(), conn.login.address(), owner)
		}
	}
	if !now.same(&known) {
		_ = record.Write(*now) // a call that writes needs the same folder for its journal, and reports the fault
	}
	return nil
}

// errUnchecked reports that a device has answered, but its last contact could not be read.
var errUnchecked = errors.New("nothing was changed, since the device's serial number could not be checked")

func (conn *connection) wrongDevice(format string, args ...any) error {
	return fmt.Errorf("%w: %s. Correct the address in the 'proxy' map or, if this is %s now, run: goproxy accept --device %[3]s",
		ErrWrongDevice, fmt.Sprintf(format, args...), conn.id)
}

func (conn *connection) isUnclaimed(hardware *deviceGrains) bool {
	_, found, err := conn.ownerOf(hardware).Read()
	return !found && err == nil
}

// claim returns the id that some hardware is known by, which becomes this device's if it has none.
func (conn *connection) claim(hardware *deviceGrains) string {
	if hardware.hardwareID() == "" {
		return conn.id
	}
	record := conn.ownerOf(hardware)
	owner, found, err := record.Read()
	if !found && err == nil {
		if owner, err = record.Create(conn.id); errors.Is(err, errors.ErrUnsupported) {
			err = record.Write(conn.id)
		}
	}
	if err != nil {
		return conn.id // the grains still tie the id to its hardware
	}
	return owner
}

// reassign makes some hardware known by this device's id, so that its former one is refused.
func (conn *connection) reassign(hardware *deviceGrains) {
	if hardware.Accepted = true; hardware.hardwareID() != "" {
		_ = conn.ownerOf(hardware).Write(conn.id) // this device goes by Accepted
	}
}

// Acceptance tells what [Call.AcceptHardware] has found.
type Acceptance struct {
	// Old describes the hardware that the device was known by, if any, and New the one that answers.
	Old, New string
	// Changed is unset if goproxy had no objection to that hardware.
	Changed bool
}

// AcceptHardware makes whatever answers at the device's address this device. The journal of
// the former hardware is dropped, so that none of its changes is resumed or saved on the new one.
func (c *Call) AcceptHardware(ctx context.Context) (Acceptance, error) {
	if c.handle == nil {
		return Acceptance{}, c.noDevice
	}
	conn := c.conn
	if err := cmp.Or(c.handle.Lock(ctx), conn.rt.checkAddress(ctx, conn.id, conn.login.address())); err != nil {
		return Acceptance{}, err
	}
	facts, err := c.handle.Facts(ctx)
	if err != nil {
		return Acceptance{}, err
	}
	now := grainsOfFacts(facts)
	found := Acceptance{New: now.describeHardware()}
	if known, isKnown, _ := c.lastContact().Read(); isKnown {
		found.Old = known.describeHardware()
	}
	if err = conn.checkHardware(ctx, now); errors.Is(err, ErrWrongDevice) {
		if found.Changed = true; c.DryRun() {
			return found, nil
		}
		err = c.adopt(now)
	}
	if err == nil {
		conn.setGrains(now)
	}
	return found, err
}

func (c *Call) adopt(hardware *deviceGrains) error {
	if err := c.handle.ForgetJournal(); err != nil {
		return err
	}
	conn := c.conn
	if former, found, _ := c.lastContact().Read(); found && former.hardwareID() != "" && conn.claim(&former) == conn.id {
		_ = conn.ownerOf(&former).Delete() // or it would have to be accepted where it is put to use next
	}
	conn.reassign(hardware)
	return c.lastContact().Write(*hardware)
}
