package coder_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/model"
)

// longChat returns a chat of that many turns, in ten of which one is interrupted and one is gone back from.
func longChat(t testing.TB, turns int) *desk {
	d := newDesk(t, mode.ReadOnly)
	for i := range turns {
		if i%10 == 2 {
			d.interrupted()
			continue
		}
		d.send(fmt.Sprint("Turn ", i))
		if i%10 == 5 {
			must(t, d.chat.MoveTo(t.Context(), d.chat.Turns()[i].Parent))
		}
	}
	return d
}

// A stopped model is interrupted before it replies.
type stopped struct {
	*obedient
	interrupt func()
}

func (s stopped) Generate(ctx context.Context, _ *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	s.interrupt()
	return nil, ctx.Err()
}

func (d *desk) interrupted() {
	ctx, cancel := context.WithCancel(d.t.Context())
	defer cancel()
	opts := d.options()
	opts.Provider = stopped{&d.model, cancel}
	if _, err := d.chat.Send(ctx, "Never mind.", opts); err == nil {
		d.t.Fatal("the turn was not interrupted")
	}
}

// allocations is a measure of work that a busy machine does not change.
func allocations(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs
}

func TestReplayingAndOpeningAChatAreLinear(t *testing.T) {
	measure := func(turns int) (replay, open uint64) {
		d := longChat(t, turns)
		replay = allocations(func() {
			_, err := coder.ReplayChat(t.Context(), d.chat.Path())
			must(t, err)
		})
		d.restarts = true
		return replay, allocations(func() { d.send("One more.") })
	}
	replay, open := measure(40)
	longReplay, longOpen := measure(160)
	if longReplay > replay*9/2 || longOpen > open*9/2 {
		t.Errorf("four times the turns take allocations from %d to %d in a replay, and from %d to %d in opening", replay, longReplay, open, longOpen)
	}
}

func BenchmarkLongChat(b *testing.B) {
	for _, turns := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			d := longChat(b, turns)
			b.Run("replay", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, err := coder.ReplayChat(b.Context(), d.chat.Path())
					must(b, err)
				}
			})
			b.Run("open and send", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					d.reopen()
					d.send("One more.")
				}
			})
		})
	}
}
