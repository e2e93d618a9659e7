// Package job has the types that every way in shares: a [Spec] asks for a job, an
// [Executor] starts it, and the running [Job] gives a [DeviceResult] for each device.
// A run is one job on one device.
//
// It also keeps what outlives a job: its record in the history, and its scheduled commits.
// The history is one SQLite file in the state folder, which all of a
// configuration's processes share. A job is entered before it runs, so one that
// a crash cuts short is found as such. It holds only masked results.
package job
