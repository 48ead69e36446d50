//go:build unix

package chaos_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A ledger is the world outside the store: a folder with a file for each kind of effect of
// each run, to which a line is added every time that the effect happens.
type ledger string

func (l ledger) path(order int, effect string) string {
	return filepath.Join(string(l), fmt.Sprint(order, "-", effect))
}

// add makes one write, which a kill can't cut in two.
func (l ledger) add(order int, effect, line string) error {
	f, err := os.OpenFile(l.path(order, effect), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(line + "\n")
	return err
}

func (l ledger) lines(order int, effect string) []string {
	text, _ := os.ReadFile(l.path(order, effect)) // it has not happened
	return strings.Fields(string(text))
}
