package cp

import (
	"path/filepath"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
)

func TestGetFileStr(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"salt/motd": "\ufeffa\r\nb\r\n", "pillar/secret.sls": "passwd: hunter2"}, Module())
	secret := filepath.Join(d.Dir, "pillar/secret.sls")
	d.Want(d.Run("cp.get_file_str", "salt://motd"), `'a\nb\n'`)
	d.Want(d.Run("cp.get_file_str", "salt://absent"), "False",
		`cp.get_file_str gives False, as in Salt: absent was not found in environment "base" (looked in `+d.Dir+`/salt)`)
	for _, path := range []string{"salt://../pillar/secret.sls", secret, "file://" + secret} {
		d.WantError(d.Run("cp.get_file_str", path), "outside the roots")
	}
	d.Want(d.Run("cp.list_master", "base", "../"), "[]")
}
