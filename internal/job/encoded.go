package job

import (
	"goproxy/internal/salt/wire"
	"goproxy/proxy"
)

// Encoded is a [Spec] without its target, as JSON for the webhook queue and a cluster's tasks.
// The arguments, which may be secret, are in msgpack, which keeps their types.
type Encoded struct {
	Spec
	PackedArgs    []byte `json:"args"`
	PackedWritten []byte `json:"as_written,omitempty"` // see [value.Args]
	DryRun        bool   `json:"test,omitempty"`
}

// Encode returns the spec's stored form.
func (s Spec) Encode() (e Encoded, err error) {
	e.Spec, e.DryRun = s, s.Mode != proxy.Real
	e.PackedArgs, err = wire.PackArgs(s.Args)
	if s.Args.Written != nil && err == nil {
		e.PackedWritten, err = wire.PackArgs(*s.Args.Written)
	}
	return e, err
}

// Decode returns the spec that was encoded.
func (e Encoded) Decode() Spec {
	s := e.Spec
	s.Target, s.Args = Target{}, wire.UnpackArgs(e.PackedArgs)
	if e.PackedWritten != nil {
		s.Args.Written = new(wire.UnpackArgs(e.PackedWritten))
	}
	if e.DryRun {
		s.Mode = proxy.DryRun
	}
	return s
}
