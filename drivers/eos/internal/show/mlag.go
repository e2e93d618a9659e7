package show

import (
	"context"

	"goproxy/drivers/getters"
)

var _ getters.MLAGReader = Switch{}

// MLAG is zero also on hardware that has none.
func (s Switch) MLAG(ctx context.Context) (getters.MLAG, error) {
	models, err := s.featureModels(ctx, "not supported on this hardware platform", "show mlag", "show mlag interfaces")
	if err != nil {
		return getters.MLAG{}, err
	}
	is := func(key, want string) bool { return models[0].at(key).text() == want }
	mlag := getters.MLAG{
		Active: is("state", "active"), Connected: is("negStatus", "connected"),
		PeerLinkUp: is("peerLinkStatus", "up"), LocalInterfaceUp: is("localIntfStatus", "up"), PeerLink: models[0].at("peerLink").text(),
	}
	if s.strict && mlag.Active && !models[1].at("interfaces").isObject() {
		return getters.MLAG{}, unknownShape("show mlag interfaces", "interfaces")
	}
	for id, port := range models[1].at("interfaces").members() {
		status := port.at("status").text()
		full := status == "active-full"
		mlag.Ports = append(mlag.Ports, getters.MLAGPort{
			ID: id, Name: port.at("localInterface").text(), Full: full,
			Up: full || status == "active-partial" && port.at("localInterfaceStatus").text() == "up",
		})
	}
	return mlag, nil
}
