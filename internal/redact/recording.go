package redact

import "slices"

// maxRecording is the size in bytes at which a recording is full.
const maxRecording = 32 << 20

// Recording is what a render has done that may concern secrets, kept for a masker
// that knows more of them. The zero value is empty.
type Recording struct {
	calls   []Call
	secrets [][]Secret
	size    int
}

// Add records a call, unless the recording is full.
func (r *Recording) Add(c *Call) {
	if r.IsFull() {
		return
	}
	texts := slices.Concat(c.inputs, c.results)
	r.calls = append(r.calls, Call{inputs: texts[:len(c.inputs)], results: texts[len(c.inputs):], operands: c.operands})
	r.size += entrySize
	for _, t := range texts {
		r.size += len(t.string) + entrySize/2
	}
}

// AddSecrets records the secrets in some data that the render has read.
func (r *Recording) AddSecrets(secrets []Secret) {
	r.secrets, r.size = append(r.secrets, secrets), r.size+entrySize*len(secrets)
}

// Size returns the bytes that the recording keeps alive.
func (r *Recording) Size() int { return r.size }

// IsFull reports whether later calls are missing from the recording.
func (r *Recording) IsFull() bool { return r.size > maxRecording }

// Replay tells the masker what a render would have. It leaves the recording unchanged.
func (m *Masker) Replay(r *Recording) {
	for _, secrets := range r.secrets {
		for _, secret := range secrets {
			m.AddSecret(secret)
		}
	}
	for i := range r.calls {
		m.Derive(&r.calls[i])
	}
}

// Record is for data that templates are about to make, such as pillar. They may derive from a secret
// before a key has shown that it is one. So rendered adds the data, and then goes through their calls again.
func (m *Masker) Record() (rendered func(data any)) {
	outer, recording := m.record, &Recording{}
	m.record = recording
	return func(data any) {
		m.record = outer
		m.AddData(data)
		for i := range recording.calls {
			m.derive(&recording.calls[i], true)
		}
	}
}
