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
	// fullest is the lines, without labels, of the newest glimpse that has all of the file's.
	fullest []string
}

// label matches what grep, cat -n and diff put before a line.
var label = regexp.MustCompile(`^(\S*?[:-]\d+[:-]|\s*\d+[:\t]|\+)`)

// quotesOf gathers the glimpses that name a file, or hold all of its current text.
func quotesOf(v view, glimpses []glimpse, current string) quotes {
	q := quotes{lines: map[string]bool{}}
	inFile := setOf(current)
	for _, g := range glimpses {
		holdsAll := current != "" && strings.Contains(terminated(g.text), current)
		if !holdsAll && !strings.Contains(g.text, path.Base(v.path)) {
			continue
		}
		var bare []string
		shown := map[string]bool{}
		for line := range strings.Lines(terminated(v.edited(g))) {
			q.lines[line] = true
			if !inFile[line] {
				line = line[len(label.FindString(line)):]
			}
			q.lines[line] = true
			bare = append(bare, line)
			if inFile[line] {
				shown[line] = true
			}
		}
		if len(shown) == len(inFile) && current != "" {
			q.fullest = bare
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

// putBack returns the lines that were shown among the file's, have gone from it since,
// and are in the content that would replace it.
func (q quotes) putBack(current, content string) (lines string) {
	inFile := setOf(current)
	inContent := setOf(content)
	for _, line := range q.fullest {
		if inContent[line] && !inFile[line] && strings.TrimSpace(line) != "" {
			lines += line
		}
	}
	return lines
}

// cover reports whether the quotes have shown every change in a diff.
func (q quotes) cover(diff unified.Diff) bool {
	stillThere := setOf(strings.Join(q.fullest, ""))
	for _, hunk := range diff.Hunks {
		for line := range hunk.Lines() {
			seenGone := q.lines["-"+line.Text] || q.fullest != nil && !stillThere[line.Text]
			if line.Sign == unified.Added && !q.lines[line.Text] || line.Sign == unified.Removed && !seenGone {
				return false
			}
		}
	}
	return true
}
