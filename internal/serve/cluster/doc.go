// Package cluster lets several daemons share one fleet, through NATS
// JetStream. It has no consensus or membership protocol of its own: each decision
// is one compare-and-swap in JetStream's key-value store.
//
// An [Instance] renews one record a second, its session. A device's lease names a
// session, and lasts as long as that does, so renewing costs the same for any number
// of devices. An instance trusts its session for less time than the others wait
// before they end it, by each one's own clock. A session that has ended never
// comes back. Every instance works out the same owner for each device by
// rendezvous hashing, takes the leases that fall to it and hands over the others.
//
// Whoever takes a job records it, and posts a task for each device. The owner
// claims the task by creating the run's record, which can happen only once. A run
// whose owner has died is reported as interrupted, and never repeated.
//
// All that is stored or sent is encrypted, and carries its format's version.
package cluster
