//go:build !linux

package process

import "syscall"

// killStrays kills what is left of the child's process group, and reports
// whether there was anything.
func (p *Process) killStrays() bool { return p.signalGroup(syscall.SIGKILL) }

// Descendants returns none, since only Linux lists them cheaply.
func (p *Process) Descendants() []int { return nil }

// drain does nothing, since it needs the descendants.
func (p *Process) drain() {}
