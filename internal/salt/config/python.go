package config

import (
	"strings"
	"time"

	"goproxy/internal/python"
)

// PythonKey names the interpreter for the users' own Python. Without it none runs.
const PythonKey = "python"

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
