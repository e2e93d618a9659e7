package proxy

// Shared returns a copy of some data as a master may be given it to keep: plain,
// and without the secrets that the job has met, unless it was asked to show them.
func (c *Call) Shared(data any) (any, error) {
	return c.share(data, known(&c.masker))
}

// RedactAll is like [Call.Shared], for data that nobody has picked by hand, such
// as all of pillar. Whatever looks like a secret is masked too.
func (c *Call) RedactAll(data any) (any, error) { return c.share(data, c.maskSuspect) }

func (c *Call) share(data any, mask scalarMask) (any, error) {
	if c.showsSecrets {
		return plainData(data)
	}
	masked := maskValue(Result{Value: data}, mask)
	return masked.Value, masked.Err
}
