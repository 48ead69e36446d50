package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// maxListingBytes is about the most that the list of skills takes in a prompt.
const maxListingBytes = 8 << 10

// descriptionBytes are the lengths that descriptions are cut to, in turn, until all fit.
var descriptionBytes = []int{1024, 512, 256, 160}

// listing returns what a model is told of the skills that it may choose. If they don't fit,
// it shortens their descriptions, then gives the last ones by name alone, and then only
// says where the rest are.
func (found *Found) listing(window func() int) string {
	all := slices.DeleteFunc(slices.Clone(found.skills), func(s Skill) bool { return !s.ForModel })
	if len(all) == 0 {
		return ""
	}
	listingBytes := min(maxListingBytes, window()/4) // about 6% of the window, at four bytes to a token
	const heading = "Skills. When one suits the task, read its file first. Paths in a skill start at its folder."
	var lines []string
	for _, length := range descriptionBytes {
		lines = lines[:0]
		for _, s := range all {
			lines = append(lines, fmt.Sprintf("\n- %s (%s): %s", clip.Line(s.Name, 64), found.finder.forModel(s.Real), clip.Line(s.Description, length)))
		}
		if list := strings.Join(lines, ""); len(list) <= listingBytes {
			return heading + list
		}
	}

	// Names come before descriptions, but leave them a quarter of the room.
	namesBytes := listingBytes * 3 / 4
	room := listingBytes - len(found.byName(all, namesBytes))
	described := 0
	for len(lines[described]) <= room && described < len(lines)-1 {
		room -= len(lines[described])
		described++
	}
	return heading + strings.Join(lines[:described], "") + found.byName(all[described:], namesBytes)
}

// byName lists skills by the folders that they are in, in about the given bytes.
func (found *Found) byName(all []Skill, room int) string {
	var folders, tops []string
	names := map[string][]string{}
	for _, s := range all {
		folder, name := filepath.Split(s.Path)
		if s.HasFolder() {
			folder, name = filepath.Split(s.Place())
		}
		if names[folder] == nil {
			folders = append(folders, folder)
		}
		names[folder] = append(names[folder], name)
		tops = append(tops, found.finder.forModel(s.top))
	}

	list := "\nMore skills, each NAME/SKILL.md in the folder given. To see what they are for, grep the folder for ^description: or for a word. If they are links, use grep -R in bash."
	for _, folder := range folders {
		line := fmt.Sprintf("\n- %s: %s", found.finder.forModel(filepath.Clean(folder)), strings.Join(names[folder], ", "))
		if len(list)+len(line) > room {
			cut := max(0, strings.LastIndex(line[:max(0, room-len(list))], ", "))
			return list + line[:cut] + "\n- and more, under " + strings.Join(slices.Compact(tops), ", ")
		}
		list += line
	}
	return list
}
