package tui

import (
	"context"
	"strings"

	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/sanitize"
)

func (a *app) why(ctx context.Context, place string) error {
	ctx, done := a.ui.Busy(ctx, "Looking back")
	defer done()
	answer, err := a.Session.Why(ctx, expandHome(strings.TrimPrefix(place, "@")))
	if err != nil {
		return err
	}
	var rows []string
	for line := range strings.Lines(answer.String()) { // the terminal wraps them, so that the command can be copied
		rows = append(rows, transcript.Margin+sanitize.Line(strings.TrimSuffix(line, "\n")))
	}
	a.ui.Show(func(t *transcript.Transcript) { t.Block(rows...) })
	return nil
}
