package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// edit hands the terminal, and the message, to the user's editor.
func (c *Console) edit() tea.Cmd {
	return c.openEditor(c.composer.Text(), func(edited string, err error) {
		if err != nil {
			c.transcript.Warning(err.Error())
			return
		}
		c.composer.Set(edited)
	})
}

// CanEdit reports whether the terminal can be handed to an editor.
func (c *Console) CanEdit() bool { return !c.isPlain() }

// Edit hands the terminal to the user's editor, and returns the text as that leaves it.
func (c *Console) Edit(ctx context.Context, text string) (string, error) {
	type outcome struct {
		text string
		err  error
	}
	done := make(chan outcome, 1)
	c.change(func() {
		c.errand = c.openEditor(text, func(edited string, err error) { done <- outcome{edited, err} })
	})
	select {
	case edited := <-done:
		return edited.text, edited.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// openEditor returns the command that runs the user's editor on a text. It calls
// done once, with the console locked.
func (c *Console) openEditor(text string, done func(edited string, err error)) tea.Cmd {
	file, err := os.CreateTemp("", "astralis-*.md")
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		done("", fmt.Errorf("the editor can't be opened: %w", err))
		return nil
	}
	c.inEditor = true
	// The variables may hold arguments, so a shell reads them, as it does for git.
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name())
	cmd.Stdin = os.Stdin
	return tea.ExecProcess(cmd, func(failure error) tea.Msg {
		c.locked(func() {
			c.inEditor = false
			done(readEdited(file.Name(), failure))
		})
		return staleMsg{}
	})
}

// readEdited returns the text of the editor's file and removes that, unless it is too long to take back.
func readEdited(path string, failure error) (string, error) {
	text, err := textfile.Read(path)
	if len(text) > composer.MaxBytes {
		return "", fmt.Errorf("the text is over %d KiB, so it is kept in %s", composer.MaxBytes>>10, path)
	}
	_ = os.Remove(path) // it is only a temporary file
	if failure != nil {
		err = failure
	}
	if err != nil {
		return "", fmt.Errorf("the editor failed (%w), so the text is as it was; check $VISUAL and $EDITOR", err)
	}
	return strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), nil
}
