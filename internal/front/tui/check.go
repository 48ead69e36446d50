package tui

import "context"

// check sets, shows or ends the check of each turn.
func (a *app) check(_ context.Context, args string) error {
	answer, err := a.agent.CheckCommand(args)
	if err == nil {
		a.ui.Note(answer)
	}
	return err
}
