package child

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/model"
)

// A keeper has the parent pace the model calls, so that all its children share a
// provider's limits. With no limits, it asks nothing until a call has been refused, its own or another's.
type keeper struct {
	conn    *pipe.Conn
	refused atomic.Bool
}

func (k *keeper) asks(call pace.Call) bool { return call.Pace != model.Pace{} || k.refused.Load() }

func (k *keeper) Wait(ctx context.Context, call pace.Call, waiting func()) (pace.Turn, error) {
	if k.asks(call) {
		turn, err := pipe.Call[pace.Turn](ctx, k.conn, pace.OpWait, call, waiting)
		if err == nil || ctx.Err() != nil {
			return turn, ctx.Err()
		}
	}
	// An earlier release of the command paces nothing. If the parent has gone, the call will say so.
	return pace.Turn{Call: call, Began: time.Now()}, nil
}

func (k *keeper) Done(o pace.Outcome) {
	if o.Refused {
		k.refused.Store(true)
	}
	if k.asks(o.Turn.Call) {
		_ = k.conn.Notify(pace.OpDone, o) // as in Wait
	}
}
