package changes_test

import (
	"fmt"
	"testing"
)

func TestWhatAHeldCommandWritesIsUndone(t *testing.T) {
	f := newFixture(t, "echo 0 >edited; echo 0 >both; echo 0 >log")
	before := f.state()
	opening, done, err := f.track().Hold(t.Context())
	f.must(err)
	f.must(f.keep(opening))
	f.sh("echo 1 >>log; echo 1 >>both")
	f.call("echo 2 >edited", "edited")
	f.call("echo 2 >>both", "both")
	f.finish(false)
	f.tracker.Continue(f.Options)
	f.sh("echo 3 >>log; echo 3 >>both")
	f.must(f.keep(done()))

	out := f.undo()
	f.wantLeft(out)
	f.wantState(before)
	if got := fmt.Sprint(out.Doubtful); got != "[both log]" {
		t.Errorf("in doubt: %s", got)
	}
}
