package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/sys/clipboard"
	"github.com/astralis-go/astralis/internal/text/mention"
)

// An image that is pasted or dropped stands in the message as the mention of a file. So
// it is queued, recalled, edited and given back as any text is.

// clipboardWait is how long the program that reads the clipboard may take.
const clipboardWait = 10 * time.Second

// withDropped returns what to paste into a field: mentions, if the text is that of
// dropped images and the field has a message for the model, and otherwise the text.
func (c *Console) withDropped(field *composer.Composer, text string) string {
	if field != c.composer {
		return text
	}
	mentions := mention.Dropped(text)
	if mentions == "" || strings.HasPrefix(field.Text(), "!") {
		return text
	}
	return c.apart(mentions)
}

// apart returns mentions with the spaces that keep them from the words at the cursor.
func (c *Console) apart(mentions string) string {
	switch word, _ := c.composer.Word(); word {
	case "":
		return mentions + " "
	case "@":
		return mentions[1:] + " "
	}
	return " " + mentions + " "
}

// SetWritable names the folders that the model's commands can change. No program from them is run to read the clipboard.
func (c *Console) SetWritable(folders []string) { c.locked(func() { c.writable = folders }) }

// pasteImage saves the clipboard's image among the pasted ones, and mentions it. Typing goes on meanwhile.
func (c *Console) pasteImage() tea.Cmd {
	writable := c.writable
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), clipboardWait)
		defer cancel()
		var path string
		image, err := clipboard.Image(ctx, writable)
		if err == nil {
			path, err = c.pasted.save(image)
		}
		c.locked(func() {
			if err != nil {
				c.flash = "Nothing was pasted: " + err.Error() + "."
			} else {
				c.composer.Replace("", c.apart(mention.Of(path)))
			}
		})
		return staleMsg{}
	}
}

// pastedImages are in a private folder until the console ends. The journal keeps those that were sent.
type pastedImages struct {
	mu    sync.Mutex
	dir   string
	count int
}

func (p *pastedImages) save(image []byte) (path string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dir == "" {
		if p.dir, err = os.MkdirTemp("", "paste-"); err != nil {
			return "", err
		}
	}
	p.count++
	path = filepath.Join(p.dir, fmt.Sprintf("%d.png", p.count))
	return path, os.WriteFile(path, image, 0o600)
}

func (p *pastedImages) remove() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = os.RemoveAll(p.dir) // they are only temporary files, if there are any
}
