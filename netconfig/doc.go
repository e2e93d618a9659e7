// Package netconfig is the change flow: it takes config text to a device, once
// and wholly or not at all, on any platform that has a driver.
//
// A [Device] lives as long as its connection. Each job takes a [Handle] from
// it, which holds the device's lock from first use until [Handle.End]. A
// read-only Handle does not hold the writing half of the connection, so nothing
// that is done with it can reach a commit.
//
// Every load gets a session of its own, and a session is committed only once
// its diff has been read, and at once. The package knows nothing of Salt.
package netconfig
