package slsutil

import (
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func TestRendererFaults(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{
		"salt/self.sls": "{{ salt.slsutil.renderer('salt://self.sls') }}", "salt/broken.sls": "a: 1\nb: {{ absent }}\n", "secret": "a: 1",
	}, Module())
	d.WantError(d.Run("slsutil.renderer", "salt://self.sls"), "depth")
	d.WantError(d.Run("slsutil.renderer", "salt://broken.sls"), "salt/broken.sls:2: ")
	d.WantError(d.Run("slsutil.renderer", "salt://../secret"), "leads outside the roots")
	d.Want(d.Run("slsutil.renderer", "salt://absent"), "{}",
		`slsutil.renderer gives an empty mapping, as in Salt: absent was not found in environment "base" (looked in `+d.Dir+`/salt)`)
}

func TestFindupStaysInTheRoots(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"salt/a/b.sls": "", "secret": ""}, Module())
	d.WantError(d.Run("slsutil.findup", "a", value.NewList("secret", "../secret")), `is neither in "a" nor in a folder above it`)
	d.WantError(d.Run("slsutil.findup", "/", "secret"), `the starting path "/" is not in the file roots`)
}

func TestBannerLimits(t *testing.T) {
	d := moduletest.NewSite(t, nil, Module())
	d.WantError(d.Run("slsutil.banner", maxBannerWidth+1), "width of a banner")
	d.WantError(d.Run("slsutil.banner", -1), "a width of -1 leaves no room for text")
}
