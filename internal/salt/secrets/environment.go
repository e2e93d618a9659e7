package secrets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

// ErrOtherEnvironment reports a variable that has one value for a command, and another for the daemon that runs its job.
var ErrOtherEnvironment = errors.New("the command and the daemon have different values for it; " +
	"unset it for the command to use the daemon's, or restart the daemon with the command's")

// Environment has a [config.Digest] of each of a process's environment variables, by name.
type Environment map[string]string

// EnvironmentOf returns the digests of this process's variables.
func EnvironmentOf(getenv func(string) string) Environment {
	digests := Environment{}
	for _, name := range variableNames() {
		if getenv(name) != "" {
			digests[name] = config.Digest(getenv(name))
		}
	}
	return digests
}

func variableNames() (names []string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

// For returns a fresh store for a command's job, which hands out no variable that the command has another value for.
func (s *Store) For(command Environment) *Store {
	view := s.Fresh()
	view.command = command
	return view
}

// checkVariable allows a variable that the command lacks: it could then have run no other way.
func (s *Store) checkVariable(name string) error {
	if digest, isSet := s.command[name]; isSet && digest != config.Digest(s.getenv(name)) {
		return fmt.Errorf("the environment variable %s: %w", name, ErrOtherEnvironment)
	}
	return nil
}

// Variable returns an environment variable, which may be set and empty.
func (s *Store) Variable(name string) (text string, isSet bool, _ error) {
	if err := s.checkVariable(name); err != nil {
		return "", false, err
	}
	text = s.getenv(name)
	own, isOwn := os.LookupEnv(name) // getenv cannot tell an empty one from none
	return text, text != "" || isOwn && own == "", nil
}

// VariableNames returns those of this process and of the command whose job it runs.
func (s *Store) VariableNames() []string {
	return value.Unique(append(variableNames(), slices.Sorted(maps.Keys(s.command))...))
}

func (a Access) fromEnv(ctx context.Context, name string) (any, error) {
	if err := a.store.checkVariable(name); err != nil {
		return nil, err
	}
	return a.store.fetched.Get(ctx, "env "+name, func() (any, error) {
		if v := a.store.getenv(name); v != "" {
			return v, nil
		}
		return nil, fmt.Errorf("the environment variable %s is not set, or is empty", name)
	})
}
