package proxy

// FindDaemonsBy tells the runtime how to find out whether a daemon in another process
// manages a device. It must come before the first job.
func (rt *Runtime) FindDaemonsBy(manages func(device string) bool) { rt.hasDaemon = manages }

// HasDaemon reports whether a daemon, this process or another, manages the job's device.
func (c *Call) HasDaemon() bool {
	return c.Persistent() || c.device.rt.hasDaemon != nil && c.device.rt.hasDaemon(c.ID())
}
