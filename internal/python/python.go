// Package python runs the users' own Python in their own interpreter.
//
// A [Pool] has one parent process, which imports every module at start-up and then only forks.
// A [Session] is one device's one phase of one job. It forks a worker when it first needs one,
// and ends it afterwards, so nothing that a module keeps can reach another device. Python reaches
// goproxy only through the [Host] of the innermost call.
//
// The package confines nothing: a module has the rights of the process.
package python

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"goproxy/templates"
	"goproxy/value"
)

// Kind is what a module is for, by the name of its folder without the underscore.
type Kind string

// The kinds that the bridge tells apart. Modules of any other are imported, and run when they are asked to.
const (
	Modules Kind = "modules"
	States  Kind = "states"
	Utils   Kind = "utils"
)

// Settings say which interpreter runs, and within which limits.
type Settings struct {
	// Interpreter is a path, or a name in $PATH.
	Interpreter string
	// Workers is how many jobs may have a worker at once.
	Workers int
	// Timeout bounds Python's own time in one call, or in one import.
	Timeout time.Duration
	// MemoryMiB bounds each process.
	MemoryMiB int
}

// Code is what a pool runs.
type Code struct {
	Files   []File
	Modules []Spec
	// Path has the folders, among the Files, from which any module can import.
	Path []string
}

// File is Python, or data beside it.
type File struct {
	Name  string // within the pool's private folder, with slashes
	Shown string // what messages show
	Text  string
}

// Spec names a module to import: one of the Files or, without a File, one that Salt ships.
type Spec struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	File string `json:"path"`
}

// Module is a module that has been imported.
type Module struct {
	Spec
	// Shown names it in messages.
	Shown string
	// Names are those that it may have. If it Varies, only [Session.Load] tells which it has on a device.
	Names     []string
	Varies    bool
	Functions []*Function

	number  int
	proxies []string // its __proxyenabled__
}

// IsForProxies reports whether Salt's NAPALM proxy would load it as a grains module.
func (m *Module) IsForProxies() bool {
	return slices.Contains(m.proxies, "*") || slices.Contains(m.proxies, "napalm")
}

// Function returns one of the module's public functions, or nil.
func (m *Module) Function(name string) *Function {
	for _, f := range m.Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Function is a module's public function.
type Function struct {
	Module    *Module
	Name, Doc string // the name is after __func_alias__
	Params    value.Params
	At        templates.Position
}

// Request is one call of Python. What Python changes in a list, dict or set of it changes here too.
type Request struct {
	// Function is called. If it is nil, Text is run as a module of its own, and its function Entry is called.
	// Without an Entry it is only compiled.
	Function *Function
	Text     templates.Source
	Entry    string

	Args value.Args
	// Globals are further variables of the module's during the call. It may be nil.
	Globals *value.Dict
	// Variables stand in for those of the host. It may be nil.
	Variables map[Variable]*value.Dict
}

// Runner runs Python with one view of a job.
type Runner interface {
	// RunPython returns an error with the user's file and line if Python raises, ends or goes past a limit.
	RunPython(ctx context.Context, request Request) (any, error)
	// PythonModules returns the modules of a kind that load on the device, by their names there.
	PythonModules(ctx context.Context, kind Kind) (map[string]*Module, error)
}

// Variable is one of the variables that each module has. As a value it stands for that very object.
type Variable string

// The variables.
const (
	Pillar Variable = "__pillar__"
	Grains Variable = "__grains__"
	Opts   Variable = "__opts__"
	Salt   Variable = "__salt__"
	Proxy  Variable = "__proxy__"
)

// Host is what Python reaches during one call.
type Host interface {
	// Find looks up a function or a state, and returns it if Python may call it directly.
	Find(ctx context.Context, kind Kind, name string) (*Function, error)
	Names(ctx context.Context, kind Kind) ([]string, error)
	Call(ctx context.Context, kind Kind, name string, args value.Args) (any, error)
	// Variable returns Pillar, Grains or Opts, which Python may change.
	Variable(name Variable) *value.Dict
	// Log gets whole messages, so that it can mask before it cuts.
	Log(ctx context.Context, level slog.Level, message string)
	// Trace follows the job's data. It may be nil.
	Trace() *templates.Trace
	// ReadOnly returns a new host that can change nothing.
	ReadOnly() Host
	// Finish is told how the call has ended, and returns the error that it ends with.
	Finish(err error) error
}

// HostMaker is what a template's functions implement, so that Python which the template calls gets their view.
type HostMaker interface {
	PythonHost() Host
}
