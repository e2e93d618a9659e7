package drivers

import "slices"

// Risk is what a change has to do with goproxy's way in to a device.
type Risk struct {
	// Touches names the parts of the config that it changes, such as "the user admin".
	// If there are any, the change goes under the device's commit timer.
	Touches []string
	// MayCut are those of them that the config cannot show to be safe.
	// If there are any, and no timer, the change is refused.
	MayCut []string
	// NoTimer, if set, is why the running config leaves the device without a timer.
	NoTimer error
}

// maxSubjects keeps a message short, and the cost of a large change linear.
const maxSubjects = 64

// Add records a part of the config that is changed.
func (r *Risk) Add(subject string, mayCut bool) {
	if len(r.Touches) < maxSubjects && !slices.Contains(r.Touches, subject) {
		r.Touches = append(r.Touches, subject)
	}
	if mayCut && len(r.MayCut) < maxSubjects && !slices.Contains(r.MayCut, subject) {
		r.MayCut = append(r.MayCut, subject)
	}
}
