package rollout

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"goproxy/internal/job"
)

const (
	fingerprintVersion = "1"
	// rounds makes it slow to try out passwords against a plan, whose other text is no secret.
	rounds = 20_000
	// The verdicts of a plan.
	changes, settled = "changes", "settled"
)

// fingerprint tells whether a change is the one that was planned.
type fingerprint struct {
	verdict, salt, config, text string
	// up has a mark for each thing that is up, and that a removal takes down. Most fingerprints have none, and no part for them.
	up []string
}

// mark need not be slow, since the plan shows these names.
func (f fingerprint) mark(name string) string {
	sum := sha256.Sum256([]byte(f.salt + " " + name))
	return hex.EncodeToString(sum[:6])
}

func (f fingerprint) names(name string) bool { return slices.Contains(f.up, f.mark(name)) }

func (c *change) fingerprint(salt string) (f fingerprint, err error) {
	f = fingerprint{verdict: changes, salt: salt}
	if c.Diff == "" {
		f.verdict = settled
	}
	for _, name := range c.stale.TakesDown {
		f.up = append(f.up, f.mark(name))
	}
	config, configErr := pbkdf2.Key(sha256.New, c.digest, []byte("config "+salt), rounds, 16)
	text, textErr := pbkdf2.Key(sha256.New, string(c.text), []byte("text "+salt), rounds, 16)
	f.config, f.text = hex.EncodeToString(config), hex.EncodeToString(text)
	return f, errors.Join(configErr, textErr)
}

func newSalt() string { return strings.ToLower(rand.Text()) }

func (f fingerprint) String() string {
	parts := []string{fingerprintVersion, f.verdict, f.salt, f.config, f.text}
	if len(f.up) > 0 {
		parts = append(parts, strings.Join(f.up, "."))
	}
	return strings.Join(parts, "-")
}

func parseFingerprint(text string) (fingerprint, error) {
	switch parts := strings.Split(text, "-"); {
	case text == job.NotPlanned:
		return fingerprint{}, errors.New("refused, since the plan does not cover this device")
	case len(parts) < 5 || len(parts) > 6 || parts[0] != fingerprintVersion || parts[1] != changes && parts[1] != settled:
		return fingerprint{}, errors.New("plan must be a fingerprint as this release's rollout.plan gives it")
	default:
		f := fingerprint{verdict: parts[1], salt: parts[2], config: parts[3], text: parts[4]}
		if len(parts) == 6 {
			f.up = strings.Split(parts[5], ".")
		}
		return f, nil
	}
}

// admit returns why a change is not the planned one, or reports that the device has
// got it already. A diff may remain even then: a password is salted afresh, and an estimate errs.
func (f fingerprint) admit(c *change) (done bool, _ error) {
	now, err := c.fingerprint(f.salt)
	var moved string
	switch configMoved, textMoved := now.config != f.config, now.text != f.text; {
	case err != nil:
		return false, err
	case configMoved && f.verdict == changes && now.verdict == settled, !textMoved && c.plan.Follows(f.salt):
		return true, nil
	case configMoved && textMoved:
		moved = "the running config and the rendered text have"
	case configMoved:
		moved = "the running config has"
	case textMoved && len(c.stale.Items) > 0: // a state that the run leaves out may have ceased to render a line
		moved = "the rendered text, or what is stale, has"
	case textMoved:
		moved = "the rendered text has"
	case now.verdict != f.verdict:
		moved = "the device's diff has"
	default:
		return false, c.stale.Unplanned(f.names)
	}
	return false, errors.New("refused, since " + moved + " changed since the plan was made; nothing was changed, so plan again")
}
