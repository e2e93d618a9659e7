package job

// Target names a job's devices, by id, by expression, or both.
type Target struct {
	// IDs are taken as they are, whether or not the inventory has them. A deltaproxy's
	// control proxy stands for its devices, or for those of them that Expr matches.
	IDs []string
	// Expr is an expression in Salt's compound syntax, tried on the inventory.
	Expr string
	// Fresh keeps cached grains from deciding whether Expr matches a device. See [Spec.TargetFor].
	Fresh bool
	// Waits lets cached grains decide after all for a device that is down, since the job will wait for it.
	Waits bool
}

// IsEmpty reports whether no device is named.
func (t Target) IsEmpty() bool { return len(t.IDs) == 0 && t.Expr == "" }

// OrAll returns the target, or one for the whole fleet if it is empty.
func (t Target) OrAll() Target {
	if t.IsEmpty() {
		t.Expr = "*"
	}
	return t
}
