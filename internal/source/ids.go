package source

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// maxID is how long a device's id may be, in bytes: the length of a DNS name.
const maxID = 253

// CheckIDs holds ids to one rule, whether they were typed or come from the inventory.
func CheckIDs(ids []string) error {
	for _, id := range ids {
		switch {
		case id == "":
			return errors.New("a device's id is empty")
		case len(id) > maxID:
			return fmt.Errorf("the device id %.40q... has %d bytes, and the limit is %d", id, len(id), maxID)
		case strings.ContainsAny(id, "*?,"):
			return fmt.Errorf("%q is not one device's id; for several, repeat --device, use --target, or list each in the inventory", id)
		case strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }):
			return fmt.Errorf("the device id %q holds a space or an invisible character", id)
		}
	}
	return nil
}
