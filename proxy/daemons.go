package proxy

// FindDaemonsBy tells the host how to find out whether a daemon in another process
// manages a device. It must come before the first job.
func (h *Host) FindDaemonsBy(manages func(device string) bool) { h.hasDaemon = manages }

// HasDaemon reports whether a daemon, this process or another, manages the job's device.
func (j *Job) HasDaemon() bool {
	return j.Held() || j.proxy.host.hasDaemon != nil && j.proxy.host.hasDaemon(j.ID())
}
