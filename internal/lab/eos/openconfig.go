package eos

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"goproxy/internal/lab/eos/internal/config"
)

// openConfig is the part of OpenConfig that the switch has: a view of its running config.
type openConfig struct {
	System struct {
		Config struct {
			Hostname string `json:"hostname,omitempty"`
		} `json:"config"`
		NTP struct {
			Servers struct {
				Server []ocServer `json:"server,omitempty"`
			} `json:"servers"`
		} `json:"ntp"`
	} `json:"system"`
	Interfaces struct {
		Interface []ocInterface `json:"interface,omitempty"`
	} `json:"interfaces"`
}

type ocServer struct {
	Address string `json:"address"`
	Config  struct {
		Address string `json:"address"`
		IBurst  bool   `json:"iburst,omitempty"`
		Prefer  bool   `json:"prefer,omitempty"`
	} `json:"config"`
}

type ocInterface struct {
	Name   string `json:"name"`
	Config struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Enabled     *bool  `json:"enabled,omitempty"`
		MTU         uint16 `json:"mtu,omitempty"`
	} `json:"config"`
}

func (s *Switch) openConfig() (oc openConfig) {
	s.lock()
	defer s.mu.Unlock()
	top := s.running.Top()
	oc.System.Config.Hostname = top.Value("hostname ")
	for rest := range top.All("ntp server ") {
		if words := strings.Fields(rest); words[0] != "vrf" {
			server := ocServer{Address: words[0]}
			server.Config.Address, server.Config.IBurst, server.Config.Prefer = words[0], slices.Contains(words, "iburst"), slices.Contains(words, "prefer")
			oc.System.NTP.Servers.Server = append(oc.System.NTP.Servers.Server, server)
		}
	}
	for name, section := range top.All("interface ") {
		oc.Interfaces.Interface = append(oc.Interfaces.Interface, modelInterface(name, section))
	}
	return oc
}

func modelInterface(name string, section config.Section) ocInterface {
	port := ocInterface{Name: name}
	mtu, _ := strconv.ParseUint(section.Value("mtu "), 10, 16) // it stays 0 if none is set
	port.Config.Name, port.Config.Description = name, section.Value("description ")
	port.Config.Enabled, port.Config.MTU = new(!section.Has("shutdown")), uint16(mtu)
	return port
}

// translate returns the commands that carry out edits to modelled data.
func (s *Switch) translate(edits []edit) (string, error) {
	if len(edits) == 0 {
		return "", nil
	}
	before := s.openConfig()
	tree := treeOf(before)
	for _, e := range edits {
		if err := applyEdit(tree, e); err != nil {
			return "", status.Errorf(codes.InvalidArgument, "/%s: %v", nameOf(e.GetPath()), err)
		}
	}
	var after openConfig
	data, _ := json.Marshal(tree) // it came from JSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&after); err != nil {
		return "", status.Errorf(codes.InvalidArgument, "the data does not fit the model: %v", err)
	}
	lines := slices.Concat(systemCommands(before, after), interfaceCommands(before, after))
	if slices.ContainsFunc(lines, func(line string) bool { return strings.ContainsAny(line, "\r\n") }) {
		return "", status.Error(codes.InvalidArgument, "a value must be one line")
	}
	return strings.Join(lines, "\n"), nil
}

// systemCommands writes a changed server's line anew, and so loses the options that the model lacks.
func systemCommands(before, after openConfig) (lines []string) {
	if name := after.System.Config.Hostname; name != before.System.Config.Hostname {
		lines = append(lines, setting("hostname", name))
	}
	old, now := before.System.NTP.Servers.Server, after.System.NTP.Servers.Server
	for _, server := range old {
		if !slices.Contains(now, server) {
			lines = append(lines, "no ntp server "+server.Address)
		}
	}
	for _, server := range now {
		if slices.Contains(old, server) {
			continue
		}
		line := "ntp server " + server.Address
		if server.Config.Prefer {
			line += " prefer"
		}
		if server.Config.IBurst {
			line += " iburst"
		}
		lines = append(lines, line)
	}
	return lines
}

func interfaceCommands(before, after openConfig) (lines []string) {
	old := map[string]ocInterface{}
	for _, port := range before.Interfaces.Interface {
		old[port.Name] = port
	}
	for _, port := range after.Interfaces.Interface {
		if was, existed := old[port.Name]; !existed || !slices.Equal(was.commands(), port.commands()) {
			lines = append(lines, port.commands()...)
		}
		delete(old, port.Name)
	}
	for name := range old {
		lines = append(lines, "no interface "+name)
	}
	return lines
}

func (port ocInterface) commands() []string {
	const defaultMTU = 1500
	state := "no shutdown"
	if enabled := port.Config.Enabled; enabled != nil && !*enabled {
		state = "shutdown"
	}
	return []string{
		"interface " + port.Name, setting("description", port.Config.Description), fmt.Sprint("mtu ", cmp.Or(port.Config.MTU, defaultMTU)), state,
	}
}

func setting(keyword, text string) string {
	if text == "" {
		return "no " + keyword
	}
	return keyword + " " + text
}
