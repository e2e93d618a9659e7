package netconf

import (
	"cmp"
	"strings"

	"goproxy/drivers"
	"goproxy/value"
)

// maxReasons bounds a message, since one fault may set off hundreds.
const maxReasons = 5

// Refusal is a reply with errors in it. It wraps a [*drivers.Rejection].
type Refusal struct {
	// Request names what was refused.
	Request string
	// Faults has at least one.
	Faults []Fault
}

// Fault is one error or warning in a reply.
type Fault struct {
	Message string
	// Path and Element tell where it is, if the device does.
	Path, Element string
}

func (f Fault) String() string {
	text := strings.TrimSpace(f.Path + " " + cmp.Or(f.Message, "error"))
	if f.Element != "" {
		text += ": '" + f.Element + "'"
	}
	return text
}

func (r *Refusal) Error() string { return r.Unwrap().Error() }

func (r *Refusal) Unwrap() error {
	reasons := value.Map(r.Faults[:min(len(r.Faults), maxReasons)], Fault.String)
	return &drivers.Rejection{Command: drivers.Command{Text: r.Request}, Reason: strings.Join(reasons, "; ")}
}

// refusalIn finds errors at any depth, in NETCONF's form and in Junos's own.
func refusalIn(reply *Node, request Element) error {
	var faults []Fault
	for _, e := range reply.All("rpc-error") {
		if e.Text("error-severity") != "warning" {
			faults = append(faults, standardFault(e))
		}
	}
	for _, e := range reply.All("error") {
		if fault := junosFault(e); fault.Message != "" {
			faults = append(faults, fault)
		}
	}
	if faults == nil {
		return nil
	}
	return &Refusal{Request: request.name, Faults: faults}
}

// Warnings returns those of a reply, in either form.
func Warnings(reply *Node) (warnings []Fault) {
	for _, e := range reply.All("rpc-error") {
		if e.Text("error-severity") == "warning" {
			warnings = append(warnings, standardFault(e))
		}
	}
	return append(warnings, value.Map(reply.All("warning"), junosFault)...)
}

func standardFault(e *Node) Fault {
	message := cmp.Or(e.Text("error-message"), e.Text("error-tag"))
	return Fault{Message: oneLine(message), Path: e.Text("error-path"), Element: e.Text("error-info", "bad-element")}
}

func junosFault(e *Node) Fault {
	return Fault{Message: oneLine(e.Text("message")), Path: e.Text("edit-path"), Element: e.Text("token")}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
