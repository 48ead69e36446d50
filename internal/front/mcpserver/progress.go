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

// reportProgress tells a client how far a run has come, if the request asks for that, until
// stop is called. A run has no known total, so the number in a notification only counts them.
func (r *run) reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		var last string
		var sent time.Time
		tick := time.Tick(progressGap)
		for {
			if status := r.tally.Status(); status != last || time.Since(sent) >= heartbeat {
				last, sent = status, time.Now()
				r.notified++
				// If the client has gone, the run is being canceled.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: r.notified, Message: status})
			}
			select {
			case <-tick:
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} } // so that none follows the result
}
