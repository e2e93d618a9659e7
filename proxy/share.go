package proxy

// Shared returns a copy of some data as a master may be given it to keep: plain,
// and without the secrets that the job has met, unless it was asked to show them.
func (j *Job) Shared(data any) (any, error) {
	return j.share(data, known(&j.masker))
}

// SharedWarily is like [Job.Shared], for data that nobody has picked by hand, such
// as all of pillar. Whatever looks like a secret is masked too.
func (j *Job) SharedWarily(data any) (any, error) { return j.share(data, j.maskSuspect) }

func (j *Job) share(data any, mask scalarMask) (any, error) {
	if j.showsSecrets {
		return plainData(data)
	}
	masked := maskValue(Result{Value: data}, mask)
	return masked.Value, masked.Err
}
