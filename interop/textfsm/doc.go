// Package textfsm compares goproxy's TextFSM with Python's, on the templates of ntc-templates.
package textfsm
