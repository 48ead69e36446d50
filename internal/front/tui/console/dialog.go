package console

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/journal"
)

// ErrDismissed means that the user closed a dialog without answering.
var ErrDismissed = errors.New("dismissed")

const (
	fieldRows = 3
	// A question takes keys only after a pause in them, so that none that was meant
	// for the composer can answer it. The pause is longer in the middle of a message.
	pause       = 50 * time.Millisecond
	typingPause = time.Second
)

// A Choice is a word that answers a question.
type Choice struct{ Word, Meaning string }

// An Answer is the word of a choice, or else a refusal, with the user's note.
type Answer struct{ Word, Note string }

// A dialog takes the place of the composer, to ask a question or offer a menu.
type dialog struct {
	// A menu has a title and items, and a question has choices, of which the last is no.
	// One with neither takes any line.
	title   string
	items   []menu.Item
	menu    *menu.Menu
	choices []Choice

	field *composer.Composer
	// shown is when all that it is about had been printed. Armed says that it takes keys.
	shown         time.Time
	armed, pasted bool
	// answer gets one value, which is nil if the dialog is dismissed.
	answer chan *Answer
}

// Pick has the user choose an item, and returns its value.
func (c *Console) Pick(ctx context.Context, title string, items []menu.Item) (string, error) {
	return c.PickLike(ctx, title, items, "")
}

// PickLike is [Console.Pick] with a query already typed.
func (c *Console) PickLike(ctx context.Context, title string, items []menu.Item, query string) (string, error) {
	d := &dialog{title: title, items: items, menu: menu.New(items), armed: true}
	answer, err := c.showDialog(ctx, d, func() {
		d.field.Set(query)
		d.filter()
		c.plainMenu(d)
	})
	return answer.Word, err
}

// Ask prints a question, and waits for an answer that is typed after it appears.
// Refusal says what a no does, which is always a choice.
func (c *Console) Ask(ctx context.Context, q journal.Question, refusal string, choices ...Choice) (Answer, error) {
	d := &dialog{choices: append(slices.Clip(choices), Choice{"no", refusal})}
	return c.showDialog(ctx, d, func() { c.pose(d, q) })
}

// pose prints the question of a dialog, and calls the user to it.
func (c *Console) pose(d *dialog, q journal.Question) {
	c.transcript.Question(q)
	c.screen.ScrollToEnd()
	c.plainQuestion(d)
	c.callTo(d, q.Question)
}

// Input prints a prompt, and returns the line that is typed after it appears, which may be empty.
func (c *Console) Input(ctx context.Context, prompt string) (string, error) {
	d := &dialog{}
	answer, err := c.showDialog(ctx, d, func() { c.pose(d, journal.Question{Question: prompt}) })
	if err == nil && answer.Word != "" {
		c.Note(answer.Word)
	}
	return answer.Word, err
}

// showDialog waits for any other dialog to close, calls open, and waits for the answer.
// It fails if the user dismisses the dialog, or ctx ends.
func (c *Console) showDialog(ctx context.Context, d *dialog, open func()) (Answer, error) {
	select {
	case c.dialogOpen <- struct{}{}:
		defer func() { <-c.dialogOpen }()
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
	d.answer = make(chan *Answer, 1)
	c.change(func() {
		c.dialog, d.field = d, composer.New(c.page)
		open()
	})
	select {
	case answer := <-d.answer:
		if answer != nil {
			return *answer, nil
		}
	case <-ctx.Done():
		c.change(func() { c.dialog = nil })
	}
	if ctx.Err() != nil { // dismissing a question also stops the work that asked it
		return Answer{}, ctx.Err()
	}
	return Answer{}, ErrDismissed
}

// arm lets a question take keys if it is time to, or else returns how long that is off.
func (c *Console) arm(now time.Time) time.Duration {
	d := c.dialog
	if d == nil || d.armed || !c.screen.AllPrinted() {
		return 0
	}
	if d.shown.IsZero() {
		d.shown = now
	}
	quiet := pause
	if c.isComposing() {
		quiet = typingPause
	}
	wait := max(d.shown.Add(pause).Sub(now), c.lastKey.Add(quiet).Sub(now))
	d.armed = wait <= 0
	return wait
}

func (c *Console) dialogKey(d *dialog, key tea.KeyPressMsg, action keys.Action) {
	switch {
	case action == keys.Cancel, action == keys.Interrupt, action == keys.Exit && d.field.Empty():
		if d.menu == nil {
			c.stopBusy()
		}
		c.closeDialog(nil)
	case action == keys.Send && d.menu == nil:
		c.answer(d, d.field.Text())
	case action == keys.Send:
		if item, ok := d.menu.Selected(); ok {
			c.closeDialog(&Answer{Word: item.Value})
		}
	case direction[action] != 0 && d.menu != nil:
		d.menu.Move(direction[action])
	case action == "":
		d.field.Key(key)
		d.pasted = d.pasted && !d.field.Empty()
		d.filter()
	}
}

func (d *dialog) filter() {
	if d.menu != nil {
		d.menu.Filter(strings.TrimSpace(d.field.Text()))
	}
}

// closeDialog gives the open dialog its answer, or dismisses it if that is nil.
func (c *Console) closeDialog(answer *Answer) {
	c.dialog.answer <- answer
	c.dialog = nil
}

// answer takes what was typed in reply to a question.
func (c *Console) answer(d *dialog, text string) {
	text = strings.TrimSpace(text)
	word := answerWord(text)
	first, note, _ := strings.Cut(text, " ")
	chosen := slices.ContainsFunc(d.choices, func(c Choice) bool { return c.Word == word })
	switch {
	case d.choices == nil:
		c.closeDialog(&Answer{Word: text})
	case answerWord(first) == "no":
		c.closeDialog(&Answer{Note: strings.TrimSpace(note)})
	case chosen && !d.pasted:
		c.closeDialog(&Answer{Word: word})
	case chosen:
		c.flash, d.pasted = "A paste does not count. Type the answer.", false
		d.field.Set("")
	default:
		c.flash = "Type one of these words. Only no takes a note."
		c.plainPrompt(c.flash + "\n" + answerPrompt)
	}
}

// answerWord returns the word that was meant, whatever its case and punctuation. Only yes and no can be shortened.
func answerWord(typed string) string {
	word := strings.ToLower(strings.TrimRight(typed, ",.:;!"))
	switch word {
	case "y":
		return "yes"
	case "n":
		return "no"
	}
	return word
}

func (c *Console) dialogView(d *dialog) ([]string, *tea.Position) {
	p := c.page
	if d.menu != nil {
		return c.menuView(d.title, d.field, d.menu)
	}
	rows, cursor := d.field.View(fieldRows, p.Warn, "Type your answer, then "+c.opts.Keys.Key(keys.Send))
	if c.flash != "" {
		rows = append(rows, transcript.Margin+p.Warn.Render(c.flash))
	}
	return append(rows, c.choiceRows(d)...), &cursor
}

// menuView shows a menu beneath its title and the field that filters it.
func (c *Console) menuView(title string, field *composer.Composer, m *menu.Menu) ([]string, *tea.Position) {
	p := c.page
	typed, cursor := field.View(fieldRows, p.Accent, "Type to filter. "+c.opts.Keys.Key(keys.Cancel)+" closes")
	rows := append([]string{p.Accent.Render("┃ ") + p.Bold.Render(theme.OneLine(title))}, typed...)
	cursor.Y++
	return append(rows, m.View(p, c.menuRows(len(rows)))...), &cursor
}

func (c *Console) choiceRows(d *dialog) (rows []string) {
	for _, choice := range d.choices {
		word := transcript.Margin + theme.Pad(c.page.Bold.Render(choice.Word), 11)
		rows = append(rows, c.page.Paragraphs(word, c.page.Muted, choice.Meaning)...)
	}
	return rows
}
