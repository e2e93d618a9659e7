// Package git is gitfs and git_pillar, and the way to the remote of the backups' mirror. It needs no git program.
//
// Each repository has one copy in the state folder, which a fetch brings up to date. A view pins the
// refs that the copy had at one moment, and reads a commit only when a job asks for its environment.
// Where Salt would serve less because a branch or a root is missing, that is an error.
package git
