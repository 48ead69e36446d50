// Package netns keeps a Linux network namespace that many commands share, and makes
// sockets in it for this process, which stays outside. It also finds the ports that a command listens on.
//
// A Go program has threads, and so can't enter a user namespace. For each socket it has nsenter
// start a copy of itself there, which this package's init function takes over.
package netns
