package proxy

// Shared returns a copy of some data as a master may be given it to keep: plain,
// and without the secrets that the job has met, unless it was asked to show them.
func (j *Job) Shared(data any) (any, error) {
	return j.share(data, func(_, text string) string { return j.masker.Mask(text) })
}

// SharedWarily is like [Job.Shared], for data that nobody has picked by hand, such
// as all of pillar. Whatever looks like a secret is masked too.
func (j *Job) SharedWarily(data any) (any, error) { return j.share(data, j.maskSuspect) }

func (j *Job) share(data any, mask func(path, text string) string) (any, error) {
	if j.showsSecrets {
		return plainData(data)
	}
	masked := j.maskValue(Result{Value: data}, textsOnly(mask))
	return masked.Value, masked.Err
}
