package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
)

// conversation checks that what an adapter keeps of one request never shows in the next.
func (p Protocol) conversation(t *testing.T) {
	f := p.Serve(t, p.ToolUse()...)
	req, random := f.SecondTurn(), rand.New(rand.NewPCG(3, 4))
	req.Origin.Conversation = "1"
	round := slices.Clone(req.Messages[1:])
	for turn := range 40 {
		switch at := 1 + len(round)*random.IntN(len(req.Messages)/len(round)); {
		case turn < 6 || random.IntN(2) == 0:
			req.Messages = append(req.Messages, round...)
			at = len(req.Messages) - len(round)
			fallthrough
		case random.IntN(2) == 0:
			req.Messages[at+1].Content = model.TextContent(fmt.Sprint("the result of turn ", turn))
		case len(req.Messages) > 2*len(round):
			req.Messages = slices.Delete(req.Messages, at, at+len(round))
		}
		req.Origin.RunID = "going-run"
		got := f.Send(req).Body
		req.Origin.RunID = fmt.Sprint("new-run-", turn)
		if want := strings.ReplaceAll(f.Send(req).Body, req.Origin.RunID, "going-run"); got != want {
			t.Fatalf("turn %d sent\n%s\nand a new run sends\n%s", turn, got, want)
		}
	}
}
