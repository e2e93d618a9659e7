//go:build interop

package cluster

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"goproxy/internal/lab"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const natsUser, natsPassword = "goproxy", "the-password-of-nats"

// natsConfig has the limits and the durability of deploy/settings/cluster/nats.conf.
const natsConfig = `
server_name: %[1]q
listen: %[2]q
max_payload: 8MB
authorization {user: %[3]q, password: %[4]q}
tls {cert_file: %[5]q, key_file: %[6]q}
jetstream {store_dir: %[7]q, sync_interval: always}
cluster {name: goproxy, listen: %[8]q, routes: [%[9]s], no_advertise: true}
`

// A natsCluster is three running nats-servers.
type natsCluster struct {
	nodes     map[string]*harness.Process // by name
	addresses []string
	caFile    string
}

func startNATS(ctx context.Context, t *testing.T) *natsCluster {
	dir, addresses := t.TempDir(), freeAddresses(t, 6)
	n := &natsCluster{nodes: map[string]*harness.Process{}, addresses: addresses[:3], caFile: filepath.Join(dir, "cert.pem")}
	config, certificate, err := lab.SelfSigned()
	testkit.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(config.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	keyFile := filepath.Join(dir, "key.pem")
	testkit.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	testkit.Must(t, os.WriteFile(n.caFile, certificate, 0o600))

	peers := addresses[3:]
	routes := `"nats://` + strings.Join(peers, `", "nats://`) + `"`
	for i, address := range n.addresses {
		name := fmt.Sprint("nats-", i)
		store := filepath.Join(dir, name)
		text := fmt.Appendf(nil, natsConfig, name, address, natsUser, natsPassword, n.caFile, keyFile, store, peers[i], routes)
		testkit.Must(t, os.WriteFile(store+".conf", text, 0o600))
		n.nodes[name], err = harness.Start(ctx, t, harness.Tool("nats", "nats-server"), "-c", store+".conf")
		testkit.Must(t, err)
	}
	testkit.Must(t, harness.Await(ctx, func() error {
		return n.ask(func(js jetstream.JetStream) error {
			ctx, cancel := context.WithTimeout(ctx, pause)
			defer cancel()
			_, err := js.AccountInfo(ctx)
			return err
		})
	}))
	return n
}

func (n *natsCluster) ask(question func(jetstream.JetStream) error) error {
	conn, err := nats.Connect(urlsOf(n.addresses), nats.UserInfo(natsUser, natsPassword), nats.RootCAs(n.caFile))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	return question(js)
}

// leaderOf returns the node that leads a bucket.
func (n *natsCluster) leaderOf(t *testing.T, bucket string) (leader *harness.Process) {
	testkit.Must(t, harness.Await(t.Context(), func() error {
		return n.ask(func(js jetstream.JetStream) error {
			stream, err := js.Stream(t.Context(), "KV_"+bucket)
			if err != nil {
				return err
			}
			if leader = n.nodes[stream.CachedInfo().Cluster.Leader]; leader == nil {
				return fmt.Errorf("%s has no leader", bucket)
			}
			return nil
		})
	}))
	return leader
}

func urlsOf(addresses []string) string { return "tls://" + strings.Join(addresses, ",tls://") }

func freeAddresses(t *testing.T, count int) (addresses []string) {
	for range count {
		addresses = append(addresses, fmt.Sprint("127.0.0.1:", testkit.FreePort(t)))
	}
	return addresses
}
