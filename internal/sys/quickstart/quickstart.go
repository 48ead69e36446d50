// Package quickstart puts off a program's first garbage collection, if it is imported.
//
// The inits of our dependencies allocate nearly the 4 MB at which Go first collects,
// so every command would begin with a collection, which a short one never needs.
package quickstart

import (
	"runtime"
	"runtime/debug"
)

// This imports so little that it runs before most of those inits.
func init() {
	const usual = 100
	if chosen := debug.SetGCPercent(2 * usual); chosen != usual { // by GOGC
		debug.SetGCPercent(chosen)
		return
	}
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
