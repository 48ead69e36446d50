//go:build !linux

package watch

import "errors"

// Only Linux has a queue. The file for it documents these.

type queue struct{ room int }

func openQueue() *queue                   { return nil }
func (*queue) add(string) (int, error)    { return 0, errors.ErrUnsupported }
func (*queue) drain(func(int, bool)) bool { return false }
func (*queue) close()                     {}
func isExhausted(error) bool              { return false }
func isLocal(string) bool                 { return false }
