// Counter is a mod that counts the turns that the model has finished, in the status
// line and in answer to /turns. Copy this folder into .astralis/mods to use it.
package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/mod"
)

func main() {
	var turns atomic.Int64
	tally := func() string { return fmt.Sprint("turns finished: ", turns.Load()) }
	mod.Main(mod.Mod{
		OnConversation: func(chat mod.Chat) {
			turns.Store(0)
			chat.SetStatus(tally())
		},
		OnEvent: func(chat mod.Chat, e journal.Event) {
			// A turn is an agent step. One that fails, or is stopped, has no step_end.
			if end, err := journal.Decode[journal.StepEnd](&e); err == nil && end.Kind == journal.KindAgent {
				turns.Add(1)
				chat.SetStatus(tally())
			}
		},
		Commands: []mod.Command{{
			Name: "turns",
			Help: "say how many turns have finished",
			Run: func(_ context.Context, chat mod.Chat, _ string) error {
				chat.Notify(tally())
				return nil
			},
		}},
	})
}
