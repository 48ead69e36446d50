package acp

import "context"

// check sets, shows or ends the check of each turn.
func (t turn) check(_ context.Context, args string) error {
	answer, err := t.agent.CheckCommand(args)
	if err == nil {
		t.view.print(answer)
	}
	return err
}
