package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/text/search"
)

// An Omission is a reason why ls, find or grep did not look into something.
type Omission string

// The omissions.
const (
	Ignored    Omission = "ignored"    // an ignore file covers it
	Excluded   Omission = "excluded"   // the path rule would refuse it
	Guarded    Omission = "guarded"    // the path rule would ask first
	Binary     Omission = "binary"     // it is not text
	Link       Omission = "link"       // it is a symbolic link
	Unreadable Omission = "unreadable" // opening or reading it failed
	LongLines  Omission = "longLines"  // only the start of some line was searched
)

// omissions collects what was skipped, so that a search never passes for more
// complete than it was. It is safe for concurrent use.
type omissions struct {
	mu    sync.Mutex
	paths map[Omission][]string
}

func (o *omissions) add(why Omission, name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.paths == nil {
		o.paths = map[Omission][]string{}
	}
	o.paths[why] = append(o.paths[why], name)
}

func (o *omissions) counts() map[Omission]int {
	counts := map[Omission]int{}
	for why, paths := range o.paths {
		counts[why] = len(paths)
	}
	return counts
}

func (o *omissions) notes() (notes []string) {
	for _, why := range slices.Sorted(maps.Keys(o.paths)) {
		paths := o.paths[why]
		switch why {
		case Ignored:
			notes = append(notes, "Skipped as ignored: "+examples(paths)+". To search one, give it as path.")
		case Excluded:
			notes = append(notes, fmt.Sprintf("Entries that the policy excludes: %d.", len(paths)))
		case Guarded:
			notes = append(notes, "Skipped as they may hold secrets: "+examples(paths)+". Giving one as path asks the user.")
		case Binary:
			notes = append(notes, fmt.Sprintf("Binary files skipped: %d.", len(paths)))
		case Link:
			notes = append(notes, "Links not followed: "+examples(paths)+".")
		case Unreadable:
			notes = append(notes, "Could not be read: "+examples(paths)+".")
		case LongLines:
			notes = append(notes, fmt.Sprintf("Only the first %d MiB of a line were searched in: %s.", search.MaxLineBytes>>20, examples(paths)))
		}
	}
	return notes
}

// examples names the few paths that are nearest the top.
func examples(paths []string) string {
	const few = 4
	slices.SortFunc(paths, func(a, b string) int {
		if depth := strings.Count(a, "/") - strings.Count(b, "/"); depth != 0 {
			return depth
		}
		return strings.Compare(a, b)
	})
	var names []string
	for _, name := range paths[:min(len(paths), few)] {
		names = append(names, displayName(name))
	}
	if len(paths) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-few)
	}
	return strings.Join(names, ", ")
}
