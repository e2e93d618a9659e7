package log

import (
	"testing"

	"goproxy/internal/modules/moduletest"
)

func TestWarningsAndErrorsAreNotes(t *testing.T) {
	d := moduletest.NewSite(t, nil, Module())
	d.Want(d.Run("log.info", "quiet"), "True")
	d.Want(d.Run("log.warning", "100%s full"), "True", "log.warning: 100%s full")
	d.Want(d.Run("log.error", nil), "True", "log.error: None")
}
