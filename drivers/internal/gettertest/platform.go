package gettertest

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// Run answers one command.
type Run = func(ctx context.Context, command string) (string, error)

// Platform has the tests of a platform whose getters send one command at a time.
//
// Its samples are testdata/NAME/GETTER.txtar or GETTER.CASE.txtar. Each has the
// output under each command, and the JSON of the result under [Expected].
type Platform struct {
	Name string
	New  func(Run) Device
}

// recordedAt is the time at which the recordings' results were worked out.
const recordedAt = 1_500_000_000

// replay answers from outputs that are named as recordings are, and refuses any other command.
func replay(outputs map[string]string) Run {
	return func(_ context.Context, command string) (string, error) {
		output, known := outputs[FileName(command)]
		if !known {
			return "", &drivers.Rejection{Command: drivers.Command{Text: command}, Reason: "Invalid input detected"}
		}
		return output, nil
	}
}

func (p Platform) expect(t *testing.T, getter, expected string, run Run) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Unix(recordedAt, 0)))
		got, err := p.New(run).Read(t.Context(), getter)
		testkit.Must(t, err)
		Compare(t, expected, got)
	})
}

// TestRecordings requires NAPALM's result for each recorded case.
func (p Platform) TestRecordings(t *testing.T) {
	EachRecording(t, p.Name, func(t *testing.T, getter string, files map[string]string) {
		outputs := map[string]string{}
		for name, content := range files {
			outputs[FileName(strings.TrimSuffix(name, filepath.Ext(name)))] = content
		}
		p.expect(t, getter, files[Expected], replay(outputs))
	})
}

type sample struct {
	name, getter, expected string
	outputs                map[string]string
}

func (p Platform) samples(t testing.TB) (samples []sample) {
	paths, _ := filepath.Glob("testdata/" + p.Name + "/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testkit.Must(t, err)
		s := sample{name: filepath.Base(path), outputs: map[string]string{}}
		s.getter, _, _ = strings.Cut(s.name, ".")
		for _, file := range archive.Files {
			if file.Name == Expected {
				s.expected = string(file.Data)
			} else {
				s.outputs[FileName(file.Name)] = string(file.Data)
			}
		}
		samples = append(samples, s)
	}
	return samples
}

// TestSamples requires each sample's result with either line ending, an error
// when any of its commands is denied, and no panic wherever an output is cut off.
func (p Platform) TestSamples(t *testing.T) {
	for _, s := range p.samples(t) {
		t.Run(s.name, func(t *testing.T) {
			run := replay(s.outputs)
			p.expect(t, s.getter, s.expected, run)
			p.expect(t, s.getter, s.expected, func(ctx context.Context, command string) (string, error) {
				output, err := run(ctx, command)
				return strings.ReplaceAll(output, "\n", "\r\n"), err
			})
			for name, output := range s.outputs {
				instead := func(output string, err error) Run {
					return func(ctx context.Context, command string) (string, error) {
						if FileName(command) == name {
							return output, err
						}
						return run(ctx, command)
					}
				}
				denial := &drivers.Rejection{Reason: "Command authorization failed"}
				if _, err := p.New(instead("", denial)).Read(t.Context(), s.getter); !errors.Is(err, denial) {
					t.Errorf("got %v when %s was denied", err, name)
				}
				for end := 0; end < len(output); end += 3 {
					p.survive(t, s.getter, instead(output[:end], nil))
				}
			}
		})
	}
}

// survive requires an error, or a result that JSON can hold.
func (p Platform) survive(t *testing.T, getter string, run Run) {
	got, err := p.New(run).Read(t.Context(), getter)
	if errors.Is(err, getters.ErrUnsupported) {
		t.Fatal(err)
	}
	if err == nil {
		_, err = value.FormatJSON(got, value.JSONStyle{})
		testkit.Must(t, err)
	}
}

// TestArguments requires that nothing is sent when an argument could add to a command.
func (p Platform) TestArguments(t *testing.T) {
	ctx, g := t.Context(), p.New(func(_ context.Context, command string) (string, error) {
		t.Errorf("%q was sent", command)
		return "", nil
	}).Getters
	for _, bad := range []string{"a b", "a|b", "a\nb", "a\n", "a\r", "a;b", "a>b", "a?", "a\t", "a\x1a", "$(a)", strings.Repeat("a", 300)} {
		_, arp := g.ARPTable(ctx, bad)
		_, lldp := g.LLDPDetails(ctx, bad)
		_, config := g.Config(ctx, drivers.Store(bad), getters.ConfigForm{})
		for _, err := range []error{arp, lldp, config} {
			if !errors.Is(err, getters.ErrArgument) {
				t.Errorf("%q gave %v", bad, err)
			}
		}
	}
}

// Fuzz gives the getter of each sample any text as the output of every command.
func (p Platform) Fuzz(f *testing.F) {
	names := map[string]bool{}
	for _, s := range p.samples(f) {
		names[s.getter] = true
		f.Add(strings.Join(slices.Sorted(maps.Values(s.outputs)), ""))
	}
	f.Fuzz(func(t *testing.T, output string) {
		for getter := range names {
			p.survive(t, getter, func(context.Context, string) (string, error) { return output, nil })
		}
	})
}

// Answering returns a device with an output for some commands. It takes the others for invalid.
func (p Platform) Answering(outputs map[string]string) getters.Getters {
	named := map[string]string{}
	for command, output := range outputs {
		named[FileName(command)] = output
	}
	return p.New(replay(named)).Getters
}
