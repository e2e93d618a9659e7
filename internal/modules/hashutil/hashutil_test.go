package hashutil

import (
	"strings"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/value"
)

func TestSignatures(t *testing.T) {
	// The second cases of RFC 4231 and RFC 2202.
	const message, key = "what do ya want for nothing?", "Jefe"
	d := moduletest.NewSite(t, nil, Module())
	d.Want(d.Run("hashutil.hmac_compute", message, key), "'5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843'")
	d.Want(d.Run("hashutil.hmac_signature", message, key, "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="), "True")
	d.Want(d.Run("hashutil.hmac_signature", message, key, ""), "False")
	d.Want(d.Run("hashutil.github_signature", message, key, "sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"), "True")
	d.Want(d.Run("hashutil.github_signature", message, key, "sha1="), "False")
	d.WantError(d.Run("hashutil.github_signature", message, key, "effc"), "must start with the name of a hash")
}

func TestBase64ComesBackAtEveryLength(t *testing.T) {
	d := moduletest.NewSite(t, nil, Module())
	for n := 1; n < 120; n++ {
		raw := value.Bytes(strings.Repeat("\xff", n))
		encoded := d.Run("hashutil.base64_encodestring", raw).Value
		if lines := strings.Count(value.Str(encoded), "\n"); lines != (n+56)/57 {
			t.Errorf("%d bytes gave %d lines", n, lines)
		}
		d.Want(d.Run("hashutil.base64_decodestring", encoded), value.Repr(raw))
	}
}
