package event_test

import (
	"testing"

	"goproxy/internal/modules/event"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func TestWithoutAMaster(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"goproxy.yml": ""}, event.Module())
	const note = "the event a/b is not sent, since there is no master"
	d.Want(d.Run("event.send", "a/b"), "True", note)
	d.Want(d.Run("event.fire_master", "text", "a/b"), "False", note)
	d.WantError(d.Run("event.send", ""), "the tag is empty")
	d.WantError(d.Run("event.send", "a/b", nil, value.NewDict("id", "sw2")), "preload is not supported")
}
