package job

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Bounds on how many devices a job runs on at once.
const (
	DefaultParallel = 64
	MaxParallel     = 4096
)

// Strategy is how a job spreads over its devices. The zero value goes as fast as is sensible.
type Strategy struct {
	// Parallel is how many devices run at once.
	Parallel int `json:"parallel,omitempty"`
	// Batch, if it is set, cuts the devices into batches. One starts only when the one before has ended.
	Batch Batch `json:"batch,omitzero"`
	// MaxFailures, if it is set, is after how many failed devices no more start. The job
	// then starts on one device, and doubles that number for as long as none fails.
	MaxFailures int `json:"max_failures,omitempty"`

	// The rest make waves of the batches. With any of them, MaxFailures is 1 unless it is set.

	// Canary is how many devices must have been changed, all of them well, before the batches start.
	Canary int `json:"canary,omitempty"`
	// Pause follows each wave that has changed something.
	Pause time.Duration `json:"pause,omitempty"`
	// NeverTogether are paths in pillar or grains. No wave has two devices with the same value at one.
	NeverTogether []string `json:"never_together,omitempty"`
}

// MaxPause is the longest pause between two waves.
const MaxPause = 24 * time.Hour

// HasWaves reports whether the job is a careful roll-out, and not just cut into batches.
func (s Strategy) HasWaves() bool { return s.Canary > 0 || s.Pause > 0 || len(s.NeverTogether) > 0 }

// Check returns what is out of range, if anything is.
func (s Strategy) Check() error {
	switch {
	case s.Parallel < 0 || s.Parallel > MaxParallel:
		return errors.New("parallel must be from 1 to " + strconv.Itoa(MaxParallel))
	case s.MaxFailures < 0:
		return errors.New("the most failures cannot be negative")
	case s.Canary < 0:
		return errors.New("the number of canaries cannot be negative")
	case s.Pause < 0 || s.Pause > MaxPause:
		return errors.New("a pause must be from 0s to " + MaxPause.String())
	}
	return nil
}

// Batch is a number of devices, or a share of them.
type Batch struct {
	size    int
	percent bool
}

// ParseBatch reads "N" or "N%". An empty text is no batch.
func ParseBatch(text string) (Batch, error) {
	if text == "" {
		return Batch{}, nil
	}
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	size, err := strconv.Atoi(digits)
	if err != nil || size < 1 || percent && size > 100 {
		return Batch{}, errors.New("a batch is a number of devices, such as 10, or a share of them, such as 25%")
	}
	return Batch{size: size, percent: percent}, nil
}

// String returns the batch as [ParseBatch] reads it.
func (b Batch) String() string {
	switch {
	case b.size == 0:
		return ""
	case b.percent:
		return strconv.Itoa(b.size) + "%"
	}
	return strconv.Itoa(b.size)
}

// MarshalText is [Batch.String].
func (b Batch) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText is [ParseBatch].
func (b *Batch) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBatch(string(text))
	return err
}

// Of returns the size of a batch among so many devices. A share is rounded up.
func (b Batch) Of(devices int) int {
	switch {
	case b.size == 0:
		return max(devices, 1)
	case b.percent:
		return max((devices*b.size+99)/100, 1)
	}
	return b.size
}
