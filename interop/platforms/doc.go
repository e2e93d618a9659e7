// Package platforms checks the simulators of NX-OS, IOS and Junos with NAPALM's own drivers.
// Its tests need the build tag interop.
package platforms
