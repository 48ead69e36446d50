package mcpserver

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// progressGap is the least time between two notifications.
	progressGap = 100 * time.Millisecond
	// heartbeat is the most, since clients give up on a call that goes quiet.
	heartbeat = time.Second
)

// startProgress tells a client how far the run has come, if the request asks for that. The
// caller then calls report at each tick. A run has no known total, so the number in a
// notification only counts them.
func (r *run) startProgress(ctx context.Context, req *mcp.CallToolRequest) (tick <-chan time.Time, report func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return nil, nil
	}
	var last string
	var sent time.Time
	report = func() {
		if status := r.tally.Status(); status != last || time.Since(sent) >= heartbeat {
			last, sent = status, time.Now()
			r.notified++
			// If the client has gone, the run is being canceled.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: r.notified, Message: status})
		}
	}
	report()
	return time.Tick(progressGap), report
}
