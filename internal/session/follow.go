package session

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/astralis-go/astralis/internal/outcome"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

const pollEvery = 50 * time.Millisecond

// ErrLeftGoing means that ctx ended while a run was being followed. The run goes on.
var ErrLeftGoing = errors.New("the run goes on")

// Follow gives onEvent each event of a run, from its first, for as long as the run is
// going. It returns what the process that ran it returned, or else [ErrLeftGoing].
func Follow(ctx context.Context, place runs.Run, onEvent func(journal.Event)) (Result, error) {
	served := false
	watch := func(e journal.Event) {
		if e.Type == journal.TypeRunStart {
			start, _ := journal.Decode[journal.RunStart](&e) // a damaged one has no code
			served = start.Code != "" && (place.InDatabase() || !peek(place.Path).Remote)
		}
		onEvent(e)
	}
	going := func() bool {
		now, err := place.Summary(ctx)
		isDown := err != nil && place.InDatabase() && !errors.Is(err, fs.ErrNotExist)
		return isDown || now.Status == journal.StatusRunning || now.Status == journal.StatusQueued || served && awaitsWorker(ctx, place, now)
	}
	result, err := follow(ctx, place, going, watch)
	_ = place.Fetch(ctx) // only advice is made from it
	return result, err
}

// awaitsWorker reports whether a worker on the run's folder or database is to take it up now.
func awaitsWorker(ctx context.Context, place runs.Run, now journal.Summary) bool {
	mail, _ := place.Served().Mail(ctx, now.ID) // without it, the run counts as parked
	return store.IsDue(now, len(mail))
}

// follow is Follow, with going to say whether more events may come.
func follow(ctx context.Context, place runs.Run, going func() bool, onEvent func(journal.Event)) (result Result, err error) {
	events, err := place.Read(ctx, 0)
	if err != nil {
		return result, err
	}
	defer events.Close()
	result.RunID = peek(place.Path).ID
	var last *journal.Event
	live := true
	for ctx.Err() == nil {
		e, err := events.Next()
		switch {
		case err == nil:
			last = e
			result.Spend.Add(e)
			onEvent(*e)
		case ctx.Err() != nil:
		case !errors.Is(err, io.EOF):
			return result, err
		case !live:
			result.Journal = place.Path
			return outcome.Of(result, last)
		case going():
			time.Sleep(pollEvery)
		default:
			live = false // one more pass reads the writer's last lines
		}
	}
	return result, ErrLeftGoing
}

func isRunning(place runs.Run) bool { return peek(place.Path).Status == journal.StatusRunning }
