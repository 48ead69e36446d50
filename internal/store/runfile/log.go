package runfile

import "io"

// A Sink is where a journal's lines go, such as an [os.File].
type Sink interface {
	// Write is given whole lines, which a store must keep together if it can.
	io.WriteCloser
	// Sync returns when all lines would survive a crash of the machine.
	Sync() error
}
