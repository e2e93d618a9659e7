package junos

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An element is a part of a client's message. A nil one reads as empty.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func (e *element) name() string { return e.XMLName.Local }

func (e *element) find(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.name() == path[0] {
			return child.find(path[1:]...)
		}
	}
	return nil
}

func (e *element) has(path ...string) bool { return e.find(path...) != nil }

func (e *element) value(path ...string) string {
	if e = e.find(path...); e == nil {
		return ""
	}
	return strings.TrimSpace(e.Text)
}

func (e *element) attr(name string) string {
	for _, attr := range e.Attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// selects reports whether e, as a subtree filter, lets through the element at path.
func (e *element) selects(path []string) bool {
	if e == nil || len(e.Children) == 0 || len(path) == 0 {
		return true
	}
	return e.has(path[0]) && e.find(path[0]).selects(path[1:])
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

// wrap puts markup in an element, whose opening may have attributes.
func wrap(opening string, markup ...string) string {
	name, _, _ := strings.Cut(opening, " ")
	return "<" + opening + ">\n" + strings.Join(markup, "") + "</" + name + ">\n"
}

// leaf puts text in an element, or returns nothing for no text.
func leaf(opening, text string) string {
	if text == "" {
		return ""
	}
	name, _, _ := strings.Cut(opening, " ")
	return "<" + opening + ">" + escaper.Replace(text) + "</" + name + ">\n"
}

// timed is a leaf that also gives its value in seconds.
func timed(name string, seconds int64, text string) string {
	return leaf(fmt.Sprintf(`%s junos:seconds="%d"`, name, seconds), text)
}

func dateTime(t time.Time) string { return timed("date-time", t.Unix(), stamp(t)) }

func rpcErrors(issues problems) string {
	var markup strings.Builder
	for _, p := range issues {
		severity, info := "error", leaf("bad-element", p.Element)
		if p.Warning {
			severity = "warning"
		}
		if p.Line > 0 {
			info += leaf("line-number", strconv.Itoa(p.Line))
		}
		if info != "" {
			info = wrap("error-info", info)
		}
		markup.WriteString(wrap("rpc-error", leaf("error-type", "protocol"), leaf("error-tag", "operation-failed"),
			leaf("error-severity", severity), leaf("error-path", p.Path), leaf("error-message", p.Message), info))
	}
	return markup.String()
}

// outcome answers an RPC that returns no data.
func outcome(issues problems) string {
	if failed(issues) {
		return rpcErrors(issues)
	}
	return rpcErrors(issues) + "<ok/>\n"
}
