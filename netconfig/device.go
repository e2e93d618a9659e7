package netconfig

import (
	"time"

	"goproxy/drivers"
)

// Options tune the change flow for one device.
type Options struct {
	// Installation tells our sessions from those of other goproxies.
	Installation string
	// Timeout is the connection's limit on one request.
	Timeout time.Duration
}

// Device is one device's change flow. It is safe for concurrent use.
type Device struct {
	conn    drivers.Conn
	syntax  drivers.Syntax
	options Options
	turn    chan struct{} // full while a job has the device
}

// New returns the flow for the device behind conn. It contacts nothing.
func New(conn drivers.Conn, syntax drivers.Syntax, options Options) *Device {
	return &Device{conn: conn, syntax: syntax, options: options, turn: make(chan struct{}, 1)}
}

// Begin returns a handle for one job, which must call [Handle.End].
func (d *Device) Begin() *Handle {
	return &Handle{
		visit:     &visit{syntax: d.syntax, options: d.options, turn: d.turn},
		inspector: d.conn,
		committer: d.conn,
	}
}
