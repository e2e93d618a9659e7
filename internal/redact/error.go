package redact

import "errors"

// MaskError returns err, which may be nil, with the secrets in its message masked.
func (m *Masker) MaskError(err error) error {
	if err != nil {
		if message := m.Mask(err.Error()); message != err.Error() {
			return &maskedError{message: message, cause: err}
		}
	}
	return err
}

// maskedError answers [errors.Is] for its cause, but does not hand it out.
type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }

func (e *maskedError) Is(target error) bool { return errors.Is(e.cause, target) }
