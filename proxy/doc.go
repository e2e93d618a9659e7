// Package proxy runs jobs on devices.
//
// Three rules hold by construction:
//
//   - There is one [Table] of functions. It is complete before the first job and
//     never changes.
//   - Each [Call] reads one immutable [source.Snapshot], and what it may change (pillar,
//     grains, options) is its own copy.
//   - One job at a time writes to a device, and a dry run has no path to a commit:
//     whatever its templates and functions call, it holds a read-only handle.
//
// A [Runtime] joins a table, the drivers and the current snapshot, and has a
// [Device] for each device. Every job, wherever it came from, goes through
// [Device.RunOn], and no panic gets past that.
package proxy
