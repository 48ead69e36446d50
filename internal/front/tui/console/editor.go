package console

import (
	"cmp"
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
	file, err := os.CreateTemp("", "astralis-*.md")
	if err == nil {
		_, err = file.WriteString(c.composer.Text())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		c.flash = "The editor can't be opened: " + err.Error()
		return nil
	}
	c.inEditor = true
	// The variables may hold arguments, so a shell reads them, as it does for git.
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name())
	cmd.Stdin = os.Stdin
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		c.locked(func() { c.edited(file.Name(), err) })
		return staleMsg{}
	})
}

// edited takes the message back from the file, unless the editor has failed.
func (c *Console) edited(path string, failure error) {
	c.inEditor = false
	text, err := textfile.Read(path)
	if len(text) > composer.MaxBytes {
		c.transcript.Warning(fmt.Sprintf("The message is over %d KiB. It is kept in %s.", composer.MaxBytes>>10, path))
		return
	}
	_ = os.Remove(path) // it is only a temporary file
	if failure != nil {
		err = failure
	}
	if err != nil {
		c.flash = fmt.Sprintf("The editor failed (%v), so the message is as it was. Check $VISUAL and $EDITOR.", err)
		return
	}
	c.composer.Set(strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"))
}
