package master_test

import (
	"os"
	"path/filepath"
	"testing"

	"goproxy/internal/salt/master"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/value"
)

func TestOneIDsBadKeysHarmNoOther(t *testing.T) {
	together(t, map[string][2]string{
		"damaged key": {"minion.pem", "junk"},
		"another pin": {"minion_master.pub", mastertest.PublicPEM(mastertest.OtherKey())},
	}, func(t *testing.T, file [2]string) {
		salt := openMaster(t)
		m := newMinion(t, salt.Config()+"append_minionid_config_dirs: [pki_dir]\n")
		good, bad := filepath.Join(m.Settings().KeyDir, "sw1"), filepath.Join(m.Settings().KeyDir, "sw0")
		mastertest.WriteKeys(t, good)
		mastertest.WriteKeys(t, bad)
		must(t, os.RemoveAll(filepath.Join(bad, file[0])))
		must(t, os.WriteFile(filepath.Join(bad, file[0]), []byte(file[1]), 0o600))
		m.SetIDs([]string{"sw0", "sw1"})

		_, err := m.Pillar(t.Context(), master.Query{ID: "sw0", Grains: &value.Dict{}})
		wantError(t, err, file[0])
		_, err = m.Pillar(t.Context(), master.Query{ID: "sw1", Grains: &value.Dict{}})
		must(t, err)

		m.listen().awaitState("sw1", master.Joined)
		salt.AwaitSubscribers(1)
		salt.Rotate() // the new key is asked for as the first id that can have it
		m.serves(salt)
	})
}
