// Package jobs keeps what outlives a job: its record in the history, and the
// commits that it has put off.
//
// The history is one SQLite file in the state folder, which all of a
// configuration's processes share. A job is entered before it runs, so one that
// a crash cuts short is found as such. It holds only masked results.
package job
