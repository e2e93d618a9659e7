//go:build interop

package master

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const fleetSize = 200

func (s *site) testPendingKey(t *testing.T) {
	s.stopAutosign(t)
	s.plug(t, "newcomer")
	m := s.start(t, nil, "--proxyid", "newcomer")
	m.awaitState(t, "pending", "newcomer")
	s.command(t, "salt-key", "--yes", "--accept", "newcomer")
	m.awaitStart(t, "newcomer")
	s.call(t, "newcomer", ping()...)
}

// testFleet adds an NTP server in each phase. That changes no grain, so the master need not render pillar again.
func (s *site) testFleet(t *testing.T) {
	const ntp = "ntp server 192.0.2."
	var ids []string
	for i := range fleetSize {
		ids = append(ids, "tor"+strconv.Itoa(i+1))
	}
	deleted, kept := ids[0], ids[1:]
	m := s.join(t, nil, ids...)
	s.stopAutosign(t)
	wantSuccess(t, s.publish(t, "tor*", "net.load_config", "text="+ntp+"10"), ids...)

	t.Run("restart", func(t *testing.T) {
		testkit.Must(t, s.master.Restart())
		testkit.Must(t, s.master.AwaitPing(m.Process, deleted))
		m.awaitState(t, "joined", ids...)
		wantSuccess(t, s.publish(t, "tor*", "net.load_config", "text="+ntp+"20"), ids...)
	})
	t.Run("rotation", func(t *testing.T) {
		bus := s.master.Listen(s.ctx, t)
		s.command(t, "salt-key", "--yes", "--delete", deleted)
		_, err := bus.Await("key", 1) // The master has rotated its key.
		testkit.Must(t, err)
		wantSuccess(t, s.publish(t, "tor*", "net.load_config", "text="+ntp+"30"), kept...)
		m.awaitState(t, "pending", deleted)
	})
	m.Stop() // It lets running jobs finish.
	s.wantAdded(t, deleted, ntp, "10", "20")
	for _, id := range kept {
		s.wantAdded(t, id, ntp, "10", "20", "30")
	}
}

// testSecondMaster starts a master that stands first above the site's, through a syndic, and then in its place.
func (s *site) testSecondMaster(t *testing.T) {
	second := harness.StartMaster(s.ctx, t, s.master.Release, s.tree, harness.Settings{
		"auto_accept": true, "order_masters": true, "syndic_wait": 1,
	})
	root := t.TempDir()
	known := s.join(t, harness.Settings{"root_dir": root}, "edge")

	t.Run("syndic", func(t *testing.T) {
		syndic := s.startSyndic(t, second)
		testkit.Must(t, syndic.Explain(harness.Await(s.ctx, func() error {
			// A syndic allows the master below one second less than this wait.
			returns, err := second.Publish(harness.Job{Target: "edge", Command: ping(), Wait: 5, Gather: 1})
			if err == nil && len(returns) == 0 {
				err = errors.New("edge does not answer through the syndic")
			}
			return err
		})))
		returns, err := second.Publish(harness.Job{Target: "edge", Command: addLoopback("10")})
		testkit.Must(t, err)
		wantSuccess(t, returns, "edge")
		s.wantLoopbacks(t, "edge", "10")
	})
	known.Stop()

	finger := s.fingerprint(t)
	for name, trust := range map[string]harness.Settings{"pinned key": {"root_dir": root}, "master_finger": {"master_finger": finger}} {
		t.Run(name, func(t *testing.T) { s.wantRefused(t, second, trust) })
	}
	t.Run("failover", func(t *testing.T) {
		masters := []string{fmt.Sprint("127.0.0.1:", second.ReturnPort), fmt.Sprint("127.0.0.1:", s.master.ReturnPort)}
		second.Stop()
		s.join(t, harness.Settings{"master": masters, "master_type": "failover", "master_finger": finger}, "spare")
		s.call(t, "spare", ping()...)
	})
}

// fingerprint returns the master_finger that a stock minion accepts. Salt 3008.6's salt-key prints another.
func (s *site) fingerprint(t *testing.T) string {
	const script = "import sys, salt.utils.crypt; print(salt.utils.crypt.pem_finger(sys.argv[1]), end='')"
	key := filepath.Join(s.master.Dir, "etc", "salt", "pki", "master", "master.pub")
	finger, _ := s.output(t, s.master.Release.Program("python"), "-c", script, key)
	return string(finger)
}

func (s *site) startSyndic(t *testing.T, above *harness.Master) *harness.Process {
	testkit.Must(t, harness.Settings{
		"syndic_master": "127.0.0.1", "syndic_master_port": above.ReturnPort, "syndic_event_forward_timeout": 0.1,
	}.Write(filepath.Join(s.master.Dir, "master.d", "syndic.conf")))
	testkit.Must(t, s.master.Proxy.With(harness.Settings{
		"id": "syndic", "publish_port": above.PublishPort, // It would inherit the port of the master below.
	}).Write(filepath.Join(s.master.Dir, "minion")))
	syndic, err := harness.Start(s.ctx, t, s.master.Release.Program("salt-syndic"), "--config-dir", s.master.Dir)
	testkit.Must(t, err)
	return syndic
}

// wantRefused points goproxy at a master that accepts its key, but whose own key is not the one that it trusts.
func (s *site) wantRefused(t *testing.T, wrong *harness.Master, trust harness.Settings) {
	id := "edge"
	if trust["root_dir"] == nil {
		id = "stranger" // New keys need a new id.
	}
	s.plug(t, id)
	m := s.start(t, trust.With(harness.Settings{"master_port": wrong.ReturnPort}), "--proxyid", id)
	m.awaitState(t, "untrusted", id)
	returns, err := wrong.Publish(harness.Job{Target: id, Command: addLoopback("66"), Wait: 1, Gather: 1})
	testkit.Must(t, err)
	wantSuccess(t, returns)
	m.Stop()
	s.wantLoopbacks(t, id)
}
