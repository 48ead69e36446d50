package launcher

import (
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/pace"
)

// servePace paces a child's model calls together with those of this process and its other children.
func servePace(conn *pipe.Conn) {
	pipe.Handle(conn, pace.OpWait, pace.Process.Wait)
	pipe.Listen(conn, pace.OpDone, pace.Process.Done)
}
