package activity_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/feedtest"
	"github.com/astralis-go/astralis/internal/view/activity"
)

func TestTheLogSaysWhichOfTwoCallsALineIsOf(t *testing.T) {
	var out strings.Builder
	log := &activity.Log{Out: &out}
	feedtest.TwoCommands(log.Event, log.Delta)
	const want = `> bash make a
> bash make b
> bash make a (continued)
a1
> bash make b (continued)
b1
> bash make a (continued)
a2
> bash make b (continued)
  exit status 2
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}
