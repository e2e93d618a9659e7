// Package state compiles SLS files into a [Program] and runs it as Salt 3006
// does: the same states in the same order, with the same results, comments and
// run numbers.
//
// Compiling has three stages. Reading renders each file and its includes into
// declarations. Linking applies what one declaration does to another: extend,
// use, the _in requisites and exclude. Expanding turns each state, or each of
// its names, into a step, and sorts the steps. Any mistake stops the whole run
// before it starts; the error joins one *templates.Error for each. What Salt
// silently ignores is ignored here too, with a warning to the renderer.
//
// A run knows no modules and no device: it reaches both through [Functions].
// Nothing in a state can turn a dry run into a real one, and no shell command
// is ever run: a state that is guarded by one fails.
package state

// Limits on one program.
const (
	// MaxStates is how many states a run may have, counting each of a state's
	// names. It also bounds how deeply a run recurses to follow requisites.
	MaxStates = 100_000
	// MaxLinks is how many links the _in requisites, prereq and use may make.
	MaxLinks = 500_000
	// MaxIncludeDepth is how long a chain of includes may be.
	MaxIncludeDepth = 500
	// MaxAttempts is how many attempts a state's retry may ask for.
	MaxAttempts = 10_000
)
