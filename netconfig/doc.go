// Package netconfig is the change flow: it takes config text to a device, once
// and wholly or not at all, on any platform that has a driver.
//
// A [Connection] lives as long as its connection. Each job takes a [Handle] from
// it, which holds the device's lock from first use until [Handle.End]. The lock
// also keeps out the other processes of this host. A read-only Handle does not
// hold the writing half of the connection, so nothing that is done with it can
// reach a commit.
//
// Where there are sessions, every load gets its own. It is committed only once its
// diff has been read, only if the running config is still the one it was opened
// on, and at once. A commit is never sent twice: when its reply is lost, the
// device is asked what happened. A journal, written before the commit, lets the
// next job finish what a killed one left.
//
// A connection without sessions, such as gNMI's, gets one atomic Set instead,
// under the same lock, guards and journal. Its dry run is an estimate, its real
// diff is the running config before against after, and a Set is never sent twice.
//
// A device without a candidate, such as Cisco's, takes each line as it arrives.
// There the dry run and the diff are as for a Set, and a checkpoint makes the
// change whole: it is restored after a failure, by the next job if this one is
// killed, but then only if that undoes nothing else.
//
// A [Transaction] gathers the loads of a state run into one commit. [Handle.CommitPlan] can
// make that under the device's timer, and keep it only if the device passes its checks.
//
// The package knows nothing of Salt.
package netconfig
