// Package noconf keeps goeapi from reading ~/.eapi.conf.
//
// goeapi reads that file as it is imported, and panics before main on some
// valid ones. Only the environment can stop it. This package must import
// nothing but os: Go then initialises it ahead of net/http, and so of goeapi.
package noconf

import "os"

//nolint:gochecknoinits // nothing else runs early enough
func init() {
	_ = os.Setenv("EAPI_CONF", os.DevNull) // fails only for an invalid name
}
