package gettertest

import (
	"context"
	"strings"

	"goproxy/drivers/getters"
)

// Answering returns a device with an output for some commands. It takes the others for invalid.
func (p Platform) Answering(outputs map[string]string) getters.Getters {
	named := map[string]string{}
	for command, output := range outputs {
		named[FileName(command)] = output
	}
	return p.New(replay(named)).Getters
}

// Peers lists the BGP peers that are up, each as VRF/ADDRESS, or returns "error".
func Peers(ctx context.Context, g getters.Getters) string {
	peers, err := getters.ReadPeers(g, ctx)
	if err != nil {
		return "error"
	}
	names := make([]string, len(peers))
	for i, peer := range peers {
		names[i] = peer.VRF + "/" + peer.Address
	}
	return strings.Join(names, " ")
}
