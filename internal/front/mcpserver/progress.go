package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

const (
	// progressGap is the least time between two notifications.
	progressGap = 100 * time.Millisecond
	// heartbeat is the most, since clients give up on a call that goes quiet.
	heartbeat = time.Second
)

// progress tells a client how far a run has come. A run has no known total, so
// the number in a notification only counts them.
type progress struct {
	mu    sync.Mutex
	tally activity.Tally
}

func (p *progress) add(e journal.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tally.Add(&e)
}

func (p *progress) status() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tally.Status()
}

// report sends notifications, if the request wants them, until stop is called.
func (p *progress) report(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		var count int
		var last string
		var sent time.Time
		tick := time.Tick(progressGap)
		for {
			if status := p.status(); status != last || time.Since(sent) >= heartbeat {
				last, sent = status, time.Now()
				count++
				// If the client has gone, the run is being canceled.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(count), Message: status})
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
