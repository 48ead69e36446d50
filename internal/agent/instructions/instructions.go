// Package instructions finds what a project and a user have written for a coding agent,
// ours or another: files such as AGENTS.md and CLAUDE.md, skills and commands. It
// also keeps the one list of what was loaded, what was passed over, and why.
//
//   - Where it looks: project.go and personal.go, with news.go. What it may read there: bounds.go.
//   - A file and its imports: text.go, with markdown.go.
//   - Skills and commands: skills.go; listing.go is what a model is told, and command.go what a slash does.
//     builtin.go has the commands that come with Astralis.
//   - Definitions of sub-agents: agents.go.
//
// Nothing that it finds grants authority, and it runs nothing.
package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A Status says what became of a file.
type Status int

// The statuses.
const (
	// Loaded is in use.
	Loaded Status = iota
	// PassedOver is not used, and nothing is wrong.
	PassedOver
	// Offered is another agent's personal file, which is used once the user accepts it.
	Offered
	// Faulty is not used, although whoever wrote it would expect it to be.
	Faulty
)

// An Entry is a file or a folder that was found.
type Entry struct {
	// Path is as a person would type it in the workspace.
	Path   string
	Status Status
	// Why says what it was loaded as, or why it was not.
	Why string
}

// String returns the entry as a sentence.
func (e Entry) String() string {
	if e.Status == Loaded {
		return fmt.Sprintf("%s is loaded: %s", e.Path, e.Why)
	}
	return fmt.Sprintf("%s is left out: %s", e.Path, e.Why)
}

// A Finder looks for the instructions of one workspace. It is safe for concurrent use.
type Finder struct {
	// workspace, root and home are real paths. Root is the top of the project.
	workspace, root, home string
	choice                settings.PersonalFiles
	// own are Astralis's own folders, and others those of other agents in the home folder.
	own, others []string
	// personal has the user's skills and commands. They are looked for once, since a
	// sandbox can't be shown more folders later.
	personal []collection
}

// NewFinder returns a Finder for the workspace at a real path.
func NewFinder(workspace string, choice settings.PersonalFiles) *Finder {
	folders := dirs.UpToProjectRoot(workspace)
	f := &Finder{workspace: workspace, root: folders[len(folders)-1], home: dirs.Home(), choice: choice, own: dirs.Own()}
	for _, agent := range f.otherAgents() {
		f.others = append(f.others, realpath.Of(agent.folder))
	}
	f.personal = f.findPersonalSkills()
	return f
}

// Found is what holds throughout the workspace, or what [Found.At] adds for a part of it.
// The zero value has nothing.
type Found struct {
	// Entries lists every file that was considered.
	Entries []Entry
	// ImportsData says that a file other than Markdown is imported, such as one of settings.
	ImportsData bool

	finder *Finder
	// texts are the files of instructions, as a model is shown them.
	texts []string
	// given has the real paths of those files, and their texts, so that none is given twice.
	given map[string]bool
	// imported counts the bytes that imports have added.
	imported int
	// withheld has the paths of the user's files for other agents, which they have not accepted.
	withheld []string
	// rules wait for the model to touch a file that they match.
	rules  []rule
	skills []Skill
	agents []Agent
}

// Find reads the files as they are now.
func (f *Finder) Find() *Found {
	found := &Found{finder: f, given: map[string]bool{}}
	found.addPersonalTexts()
	folders := foldersDown(f.root, f.workspace)
	var collections []collection
	for _, dir := range folders {
		collections = append(found.addFolder(dir), collections...) // the nearest has the first choice of names
	}
	found.addSkills(slices.Concat(collections, f.personal))
	found.addAgents(folders)
	for _, path := range found.withheld {
		found.offer(path)
	}
	return found
}

// Prompt returns the paragraphs to give a model. If there are skills to list, it asks
// window for the size of that model's context, in tokens.
func (found *Found) Prompt(window func() int) []string {
	if list := found.listing(window); list != "" {
		return append(slices.Clip(found.texts), list)
	}
	return found.texts
}

func (found *Found) note(path string, status Status, why string) {
	found.Entries = append(found.Entries, Entry{Path: found.finder.forUser(path), Status: status, Why: why})
}

// forModel returns a path as the model's tools and commands take it.
func (f *Finder) forModel(path string) string {
	if !realpath.Within(path, f.root) {
		return path
	}
	rel, _ := filepath.Rel(f.workspace, path) // both are absolute
	return rel
}

// forUser is forModel, with "~" for the home folder.
func (f *Finder) forUser(path string) string {
	path = f.forModel(path)
	if realpath.Within(path, f.home) {
		return "~" + strings.TrimPrefix(path, f.home)
	}
	return path
}

// foldersDown lists top, and each folder on the way from there to dir, which lies under it.
func foldersDown(top, dir string) []string {
	if len(dir) <= len(top) {
		return []string{top}
	}
	return append(foldersDown(top, filepath.Dir(dir)), dir)
}
