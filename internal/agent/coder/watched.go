package coder

import (
	"context"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// watched adds what goes with each call: a record of what it changes, the
// secrets that it may have met, and the instructions for where it has been.
func (c *Coder) watched(t tool.Tool, e *evidence, notes *nestedInstructions) tool.Tool {
	run, preview := t.Run, t.Preview
	if preview != nil {
		t.Preview = func(ctx context.Context, call tool.Call) (string, error) {
			if err := c.findSecrets(ctx, call); err != nil {
				return "", err
			}
			return preview(redact.NewContext(ctx, c.secrets.Current), call)
		}
	}
	t.Run = func(ctx context.Context, call tool.Call) (result tool.Result, err error) {
		if err := c.findSecrets(ctx, call); err != nil {
			return result, err
		}
		call.Secrets = c.secrets.Values()
		ctx = redact.NewContext(ctx, c.secrets.Current)
		var files []string // none, unless it is a file tool
		file, _ := call.Path()
		if file == "" {
			defer c.secrets.Refresh() // a command may have made what it printed
		} else {
			files = []string{file}
		}
		if t.Repeatable {
			result, err = run(ctx, call)
		} else {
			if file == "" {
				e.noteFreedom(c.freedomOf(t, call))
			}
			result, err = e.around(ctx, files, func() (tool.Result, error) { return run(ctx, call) })
		}
		if file == "" || err != nil {
			return result, err
		}

		notice := notes.about(file)
		if t.Repeatable && notice != "" && call.MaxBytes > 0 && len(result.Text)+len(notice) >= call.MaxBytes {
			// The instructions share the room, so a shorter page is needed.
			call.MaxBytes = max(call.MaxBytes-len(notice)-len("\n\n"), 1)
			result, err = run(ctx, call)
		}
		result.Notice = notice
		return result, err
	}
	return t
}

// freedomOf says of a call that names no file whether it takes off a lock, and whether it runs outside the sandbox.
func (c *Coder) freedomOf(t tool.Tool, call tool.Call) (unlocked, unconfined bool) {
	var args tool.BashArgs
	if t.Name != "bash" || jsonx.Unmarshal(call.Args, &args) != nil {
		return false, true
	}
	return len(args.Unlock) > 0, args.LeaveSandbox != "" || c.hasNoSandbox()
}

// findSecrets brings the secrets up to date for a call that is about to be made or shown.
func (c *Coder) findSecrets(ctx context.Context, call tool.Call) error {
	if err := c.secrets.Wait(ctx); err != nil {
		return err
	}
	file, named := call.Path()
	c.secrets.BeforeCall(file)
	if named != file {
		c.secrets.Read(named) // a link may have a secret's name, and its target not
	}
	return nil
}
