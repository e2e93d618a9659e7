package drivers

// ServiceSyntax is offered by a [Syntax] that knows how its platform configures
// NTP, SNMP and local users. Its methods contact no device.
type ServiceSyntax interface {
	// Services reads a running config.
	Services(config string) Services
	// ServiceText returns the lines that make an edit to a running config, and keep
	// every option that the edit does not name. It refuses a value that would be
	// read as more than that value. No error quotes a secret.
	ServiceText(config string, edit ServiceEdit) (string, error)
	// ServicePatterns returns patterns, as owns takes them, for all the lines of what is set. A name may be "*".
	ServicePatterns(set Services) []string
}

// Services are settings of NTP, SNMP and local users. A zero field is not set.
type Services struct {
	// NTPServers and NTPPeers are names, or addresses in their shortest form.
	NTPServers, NTPPeers []string
	SNMP                 SNMP
	Users                []User
}

// ServiceEdit is a change to [Services]. Remove comes first. A user in it who has
// only a name goes altogether; any other loses the fields that are set.
type ServiceEdit struct {
	Remove, Set Services
}

// SNMP is what an SNMP agent says of its device, and whom it answers.
type SNMP struct {
	Location, Contact, ChassisID string
	Communities                  []Community
}

// Community is an SNMP community.
type Community struct {
	Name string
	// Mode is "ro" or "rw".
	Mode string
	ACL  string
}

// User is a local account.
type User struct {
	Name  string
	Level *int
	// Password is a hash as crypt(3) writes it, "*" for none that works, or cleartext.
	Password string
	// NoPassword, in an edit, lets a user be left with neither a password nor a key.
	NoPassword bool
	// SSHKeys are all of the user's keys. In an edit, nil leaves them as they are.
	SSHKeys []string
	// Role is only read, never set.
	Role string
}

// NameOnly reports whether none of the fields that an edit reads is set, but for the name.
func (u User) NameOnly() bool { return u.Level == nil && u.Password == "" && u.SSHKeys == nil }
