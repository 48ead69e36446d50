package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// This file tells a model what a catalog holds, in a bounded number of bytes.

const (
	// maxListingBytes bounds the message that an agent is sent.
	maxListingBytes = 3900
	maxProblemBytes = 200
	listingIntro    = "Further tools, by group. Get one's definition from " + LoadTools + ", and then use " + CallTool + ". This replaces any earlier list."
)

// Listing returns the message that tells a model of the tools that it can load, or nothing
// if there is nothing to tell. It has under 4,000 bytes, however many the tools are.
func (s *Set) Listing() string {
	if s == nil || s.catalog == nil {
		return ""
	}
	groups := s.catalog.groups()
	body := s.catalog.listing(groups, maxListingBytes-len(listingIntro))
	if body == "" {
		return ""
	}
	return listingIntro + "\n" + body
}

// listing describes the groups in room bytes. Names come before instructions, but leave them a fifth.
func (c *Catalog) listing(groups []Group, room int) string {
	var headings, names, quotations []string
	for i, group := range groups {
		list := c.namesIn(group)
		quotation := quoted(group.Instructions)
		if list == "" && quotation == "" && group.Wait == nil && group.Problem == "" {
			continue
		}
		head := heading(group)
		switch {
		case list != "" && group.Prefix != "":
			head += fmt.Sprintf(" Each name begins with %s", group.Prefix)
		case list == "" && len(group.Tools.all()) > 0:
			head += " None needs loading."
		}
		if room < len(head)+2*groupOverhead {
			headings = append(headings, fmt.Sprintf("There are %d more groups; search them with a query.", len(groups)-i))
			names = append(names, "")
			quotations = append(quotations, "")
			break
		}
		room -= len(head) + groupOverhead
		headings = append(headings, head)
		names = append(names, list)
		quotations = append(quotations, quotation)
	}
	forQuotations := min(totalBytes(quotations), room/5)
	names = shorten(names, room-forQuotations, ", ", " … (search for more with a query)")
	quotations = shorten(quotations, room-totalBytes(names), " ", " … (load the group's name for more)")

	var lines []string
	for i := range headings {
		lines = append(lines, headings[i], names[i], quotations[i])
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// groupOverhead is the room that a group needs for its line breaks, and to say that its two texts are cut short.
const groupOverhead = 84

func heading(group Group) string {
	name := clip.Line(group.Name, 64)
	switch {
	case group.Wait != nil:
		return fmt.Sprintf("Group %s is still starting. If you need it, give %s its name, which waits for it.", name, LoadTools)
	case group.Problem != "":
		return fmt.Sprintf("Group %s is not available: %s", name, clip.Line(group.Problem, maxProblemBytes))
	case len(group.Tools.all()) == 1:
		return fmt.Sprintf("Group %s has 1 tool.", name)
	}
	return fmt.Sprintf("Group %s has %d tools.", name, len(group.Tools.all()))
}

// namesIn lists the tools of a group that have to be loaded, without their prefix.
func (c *Catalog) namesIn(group Group) string {
	var names []string
	for _, g := range group.Tools.all() {
		if !c.defines(g.tool) {
			names = append(names, strings.TrimPrefix(g.tool.Name, group.Prefix))
		}
	}
	return strings.Join(names, ", ")
}

// quoted marks instructions as a group's own. They are put on one line, so that none
// of them can pass for what follows.
func quoted(instructions string) string {
	words := strings.Fields(instructions)
	if len(words) == 0 {
		return ""
	}
	return "> Its own text, not the user's: " + strings.Join(words, " ")
}

// shorten fits texts into room bytes, by cutting the longest to an equal share. A text
// is cut at a separator, and then gets an ending, which is not counted.
func shorten(texts []string, room int, separator, ending string) []string {
	bySize := slices.SortedFunc(slices.Values(texts), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	share := 0
	for i, text := range bySize {
		share = max(0, room) / (len(texts) - i)
		if len(text) > share {
			break
		}
		room -= len(text)
	}
	short := slices.Clone(texts)
	for i, text := range texts {
		if len(text) <= share {
			continue
		}
		kept := strings.ToValidUTF8(text[:share], "")
		if end := strings.LastIndex(kept, separator); end >= 0 && len(kept)-end <= maxWordBytes {
			kept = kept[:end]
		}
		short[i] = kept + ending
	}
	return short
}

// maxWordBytes is the longest name or word that is never cut in two.
const maxWordBytes = 66

func totalBytes(texts []string) (n int) {
	for _, text := range texts {
		n += len(text)
	}
	return n
}
