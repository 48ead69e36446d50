package console

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

const answerPrompt = "answer> "

// readLines stands in for Bubble Tea on a terminal that has no cursor control.
func (c *Console) readLines(worked <-chan struct{}) error {
	go func() {
		defer c.stop()
		lines := bufio.NewScanner(os.Stdin)
		lines.Buffer(nil, composer.MaxBytes)
		for lines.Scan() {
			c.change(func() { c.line(lines.Text()) })
		}
	}()
	<-worked
	return nil
}

// line takes what was typed, as a message or as the answer to a dialog.
func (c *Console) line(text string) {
	c.mayExit = false
	switch d := c.dialog; {
	case d == nil && strings.TrimSpace(text) == "":
		nudge(c.arrived) // for a new prompt
	case d == nil:
		c.submit(text)
	case d.menu == nil:
		c.answer(d, text)
	default:
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil && n >= 1 && n <= len(d.items) {
			c.closeDialog(&Answer{Word: d.items[n-1].Value})
		} else {
			c.closeDialog(nil)
		}
	}
}

func (c *Console) plainPrompt(prompt string) {
	if c.isPlain() {
		c.write(prompt)
	}
}

func (c *Console) plainMenu(d *dialog) {
	if !c.isPlain() {
		return
	}
	rows := []string{theme.OneLine(d.title)}
	for i, item := range d.items {
		rows = append(rows, c.page.Cut(fmt.Sprintf("%3d  %s  %s", i+1, theme.OneLine(item.Label), theme.OneLine(item.Detail))))
	}
	c.transcript.Block(rows...)
	c.plainPrompt("number> ")
}

func (c *Console) plainQuestion(d *dialog) {
	if c.isPlain() {
		_ = ask.DiscardInput(int(os.Stdin.Fd())) // a terminal that is gone gives no answer
		c.transcript.Block(c.choiceRows(d)...)
		c.plainPrompt(answerPrompt)
	}
}
