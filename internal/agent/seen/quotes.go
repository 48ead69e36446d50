package seen

import (
	"path"
	"regexp"
	"strings"

	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

// quotes are what the model has seen of a file other than by reading it.
type quotes struct {
	// lines has each both as it was shown and without its label.
	lines map[string]bool
	// whole is the lines, without labels, of the newest text that has every line of the file.
	whole []string
}

// label matches what grep, cat -n and diff put before a line.
var label = regexp.MustCompile(`^(\S*?[:-]\d+[:-]|\s*\d+[:\t]|\+)`)

// quotesOf gathers the lines of the texts that name a file, or hold all of its current text.
func quotesOf(file knownFile, texts []shownText, current string) quotes {
	q := quotes{lines: map[string]bool{}}
	inFile := setOf(current)
	for _, shown := range texts {
		holdsAll := current != "" && strings.Contains(terminated(shown.text), current)
		if !holdsAll && !strings.Contains(shown.text, path.Base(file.path)) {
			continue
		}
		var bare []string
		found := map[string]bool{}
		for line := range strings.Lines(terminated(file.afterEdits(shown))) {
			q.lines[line] = true
			if !inFile[line] {
				line = line[len(label.FindString(line)):]
			}
			q.lines[line] = true
			bare = append(bare, line)
			if inFile[line] {
				found[line] = true
			}
		}
		if len(found) == len(inFile) && current != "" {
			q.whole = bare
		}
	}
	return q
}

func setOf(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		set[line] = true
	}
	return set
}

// restored returns the lines that someone has removed from the file since it was quoted
// whole, and that the new content would bring back.
func (q quotes) restored(current, content string) (lines string) {
	inFile := setOf(current)
	inContent := setOf(content)
	for _, line := range q.whole {
		if inContent[line] && !inFile[line] && strings.TrimSpace(line) != "" {
			lines += line
		}
	}
	return lines
}

// cover reports whether the quotes have shown every change in a diff. A line was seen to
// go if a quoted diff removed it, or if the file was quoted whole without it.
func (q quotes) cover(diff unified.Diff) bool {
	stillThere := setOf(strings.Join(q.whole, ""))
	for _, hunk := range diff.Hunks {
		for line := range hunk.Lines() {
			seenGone := q.lines["-"+line.Text] || q.whole != nil && !stillThere[line.Text]
			if line.Sign == unified.Added && !q.lines[line.Text] || line.Sign == unified.Removed && !seenGone {
				return false
			}
		}
	}
	return true
}
