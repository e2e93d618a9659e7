package log

import (
	"testing"

	"goproxy/internal/modules/moduletest"
)

func TestWarningsAndErrorsAreNotes(t *testing.T) {
	d := moduletest.New(t, nil, Module())
	d.Want(d.Call("log.info", "quiet"), "True")
	d.Want(d.Call("log.warning", "100%s full"), "True", "log.warning: 100%s full")
	d.Want(d.Call("log.error", nil), "True", "log.error: None")
}
