// Package netboxtest serves NetBox's REST API on loopback, from objects that were recorded from NetBox 4.7.
// `make interop-netbox` holds its answers to the real one's. What it does for older versions follows their release notes.
package netboxtest

import (
	_ "embed" // for the recording
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/value"
)

// The tokens that a server takes. One before 4.5 takes only the second.
const (
	Token   = "nbt_reader000000.reader0000000000000000000000000000000000"
	TokenV1 = "old0000000000000000000000000000000000000"
)

// Origin begins the links in all replies, as behind a reverse proxy that passes on no Host header.
const Origin = "http://netbox.invalid"

// Some endpoints.
const (
	Devices    = "dcim/devices"
	Interfaces = "dcim/interfaces"
	Addresses  = "ipam/ip-addresses"
	Prefixes   = "ipam/prefixes"
	Sites      = "dcim/sites"
	Locations  = "dcim/locations"
	Changes    = "core/object-changes"
)

//go:embed recorded.json
var recorded string

// Options describe a server. The zero value is NetBox 4.7 with the sites ams and fra, and no device.
type Options struct {
	Version     string // from "3.7" to "4.7"
	MaxPageSize int
	TLS         bool
	// Recorded adds the devices of interop/netbox/seed.py, less its 1,000 switches.
	Recorded bool
}

// Server is a NetBox. Its methods are safe for concurrent use.
type Server struct {
	// URL is what the roster takes. The pillar's has "/api" after it.
	URL string
	// CA is the certificate, in PEM, of a server with TLS.
	CA string

	t        testing.TB
	options  Options
	template *value.Dict // of a device

	mu        sync.Mutex
	tables    map[string][]object // by endpoint, in NetBox's order
	lastID    int
	denied    map[string]bool
	hidden    map[string]func(*value.Dict) bool
	intercept func(http.ResponseWriter, *http.Request) bool
	requests  []string
}

type object struct {
	*value.Dict
	// The ids of the device or the virtual machine that it belongs to.
	device, machine int
}

// New starts a server, which ends with the test.
func New(t testing.TB, o Options) *Server {
	if o.Version == "" {
		o.Version = "4.7"
	}
	if o.MaxPageSize == 0 {
		o.MaxPageSize = 1000
	}
	s := &Server{t: t, options: o, tables: map[string][]object{}, lastID: 100_000, denied: map[string]bool{}, hidden: map[string]func(*value.Dict) bool{}}
	all, err := value.ParseJSON(recorded)
	testkit.Must(t, err)
	for key, rows := range all.(*value.Dict).All() {
		for _, row := range value.Members(rows) {
			endpoint, d := value.Str(key), row.(*value.Dict)
			if endpoint == Devices && d.Get("name") == "bare" {
				s.template = d.Clone()
			}
			if o.Recorded || endpoint == Sites || endpoint == Locations || endpoint == Prefixes {
				s.add(endpoint, d)
			}
		}
	}
	s.log("dcim.site")
	server := httptest.NewUnstartedServer(s)
	t.Cleanup(server.Close)
	if o.TLS {
		server.StartTLS()
		s.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	} else {
		server.Start()
	}
	s.URL = server.URL
	return s
}

// at follows keys through nested objects.
func at(v any, keys ...string) any {
	for _, key := range keys {
		d, _ := v.(*value.Dict)
		v = d.Get(key)
	}
	return v
}

func idAt(v any, keys ...string) int {
	id, _ := at(at(v, keys...), "id").(int)
	return id
}

func (s *Server) add(endpoint string, d *value.Dict) {
	var holder any = d
	if endpoint == Addresses {
		holder = d.Get("assigned_object")
	}
	s.tables[endpoint] = append(s.tables[endpoint], object{d, idAt(holder, "device"), idAt(holder, "virtual_machine")})
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

// Switch is a device to add. It is at the site fra.
type Switch struct {
	Name string
	// Address is the primary one, such as "127.0.0.1/8". It is on the first port, if there is one.
	Address  string
	Platform string // a slug
	// Ports is the number of interfaces, from Ethernet1 up. They have only a few fields.
	Ports   int
	Context *value.Dict
}

// AddSwitch adds a device at the end of the list, and returns its id. Its ports have the ids that follow.
func (s *Server) AddSwitch(sw Switch) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, id := s.template.Copy(), s.newID()
	d.Update(value.NewDict("id", id, "name", sw.Name, "display", sw.Name, "interface_count", sw.Ports, "config_context", sw.Context.Clone()))
	if sw.Platform != "" {
		d.Set("platform", value.NewDict("id", 1, "name", sw.Platform, "slug", sw.Platform))
	}
	owner, addressID := value.NewDict("id", id, "name", sw.Name), id
	if sw.Address != "" {
		d.Set("primary_ip", value.NewDict("id", addressID, "address", sw.Address))
	}
	for n := 1; n <= sw.Ports; n++ {
		port := value.NewDict("id", s.newID(), "device", owner, "name", fmt.Sprint("Ethernet", n), "description", "", "count_ipaddresses", 0)
		if s.add(Interfaces, port); n == 1 && sw.Address != "" {
			port.Set("count_ipaddresses", 1)
			s.add(Addresses, value.NewDict("id", addressID, "address", sw.Address, "assigned_object_type", "dcim.interface",
				"assigned_object_id", port.Get("id"), "assigned_object", value.NewDict("id", port.Get("id"), "device", owner)))
		}
	}
	s.add(Devices, d)
	s.log(typeOf(Devices))
	return id
}

func typeOf(endpoint string) string {
	return strings.NewReplacer("/", ".", "-addresses", "address", "prefixes", "prefix", "ces", "ce", "tes", "te").Replace(endpoint)
}

// Set changes a field of an object, and logs that.
func (s *Server) Set(endpoint string, id int, key string, v any) {
	s.SetUnlogged(endpoint, id, key, v)
	s.Log(typeOf(endpoint))
}

// SetUnlogged is [Server.Set] for a write straight to the database.
func (s *Server) SetUnlogged(endpoint string, id int, key string, v any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(endpoint, id); i >= 0 {
		s.tables[endpoint][i].Set(key, v)
	}
}

// Delete removes an object, and logs that. It leaves those that refer to it.
func (s *Server) Delete(endpoint string, id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(endpoint, id); i >= 0 {
		s.tables[endpoint] = slices.Delete(s.tables[endpoint], i, i+1)
	}
	s.log(typeOf(endpoint))
}

func (s *Server) index(endpoint string, id int) int {
	i := slices.IndexFunc(s.tables[endpoint], func(o object) bool { return o.Get("id") == id })
	if i < 0 {
		s.t.Errorf("%s has no id %d", endpoint, id)
	}
	return i
}

// Log adds an entry to the change log, for a type such as "extras.journalentry".
func (s *Server) Log(objectType string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log(objectType)
}

func (s *Server) log(objectType string) {
	s.add(Changes, value.NewDict("id", s.newID(), "changed_object_type", objectType))
}

// LogLate adds an entry below all others, as a long transaction does when it ends.
func (s *Server) LogLate(objectType string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables[Changes] = slices.Insert(s.tables[Changes], 0, object{Dict: value.NewDict("id", 1, "changed_object_type", objectType)})
}

// Deny takes away the permission to view an endpoint's objects.
func (s *Server) Deny(endpoint string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denied[endpoint] = true
}

// Hide constrains that permission, so that lists lack some objects. nil ends that.
func (s *Server) Hide(endpoint string, isHidden func(*value.Dict) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden[endpoint] = isHidden
}

// Intercept has each request shown to a function first, which reports whether it has answered. nil ends that.
func (s *Server) Intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = answer
}

// SetDown has every request answered as a reverse proxy would without NetBox, or ends that.
func (s *Server) SetDown(isDown bool) {
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if isDown {
			http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
		}
		return isDown
	})
}

// TakeRequests returns the requests since the last call, each from after "/api/".
func (s *Server) TakeRequests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}
