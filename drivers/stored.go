package drivers

// StandIn is offered by a [Syntax] whose device gives the diff, so that it is no [Estimator], or one only for other needs.
type StandIn interface {
	// Offline returns a syntax that estimates that diff, for a plan against a stored config. No device ever meets it.
	Offline() Syntax
}

// Reprinter is offered by a [Syntax] whose config may be stored in another form than goproxy reads from a device.
type Reprinter interface {
	// Reprint returns a stored config in that form, or why it is not a whole one.
	Reprint(stored string) (string, error)
}
