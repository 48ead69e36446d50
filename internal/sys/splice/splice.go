// Package splice joins two network connections.
package splice

import (
	"context"
	"io"
	"sync"
)

// Join copies each connection to the other until both have no more to send, one fails,
// or ctx ends. It then closes them.
func Join(ctx context.Context, a, b io.ReadWriteCloser) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from io.ReadWriteCloser) {
		_, err := io.Copy(to, from)
		// A side that has finished sending may still be waiting for its answer.
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { pass(a, b) })
	pass(b, a)
	back.Wait()
}
