package drivers

// StandIn is offered by a [Syntax] that is no [Estimator], since its device always gives the diff.
type StandIn interface {
	// Offline returns a syntax that is one, for a plan against a stored config. No device ever meets it.
	Offline() Syntax
}

// Reprinter is offered by a [Syntax] whose config may be stored in another form than goproxy reads from a device.
type Reprinter interface {
	// Reprint returns a stored config in that form, or why it is not a whole one.
	Reprint(stored string) (string, error)
}
