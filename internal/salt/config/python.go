package config

import (
	"strings"
	"time"

	"goproxy/internal/python"
	"goproxy/value"
)

// PythonKey names the interpreter for the users' own Python. Without it none runs.
const PythonKey = "python"

// PythonModulesKey lists those of Salt's own modules that the interpreter is to load.
const PythonModulesKey = "python_modules"

// MasterOnly returns the keys of a master's file that are not in [Config.Opts]. Under Salt the modules in _pillar
// see them, since those run on the master. The caller must not change them.
func (c *Config) MasterOnly() *value.Dict { return c.masterOnly }

func (r *reader) python(d *decoder) python.Settings {
	settings := python.Settings{
		Interpreter: d.text(PythonKey, ""),
		Workers:     d.count("python_workers", 16),
		Timeout:     time.Duration(min(d.count("python_timeout_seconds", 60), 1<<30)) * time.Second,
		MemoryMiB:   min(d.count("python_memory_mib", 512), 1<<30),
	}
	if strings.Contains(settings.Interpreter, "/") {
		settings.Interpreter = r.absolute(r.dir, settings.Interpreter)
	}
	return settings
}
