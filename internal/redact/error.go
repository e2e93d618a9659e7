package redact

import "errors"

// WithMessage returns an error that has a masked message in place of cause's. It
// answers [errors.Is] for the cause, but does not hand it out.
func WithMessage(cause error, message string) error {
	return &maskedError{message: message, cause: cause}
}

type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }

func (e *maskedError) Is(target error) bool { return errors.Is(e.cause, target) }
