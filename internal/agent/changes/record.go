// Package changes finds out what tool calls did to a workspace, shows it as
// diffs, and undoes it.
//
// A [Tracker] yields a [Record] before and after each call that may write. The
// caller keeps the records, and hands them back to [Summarize] and [Undo]. They
// refer by hash to file contents, which are in a private store or in git. What has
// no copy there, [Tracker.Locks] keeps commands from changing.
//
// A tracker keeps a tree (tree.go) of what it knows. Before and after each call it
// compares that with the disk (scan.go), and copies what is new (capture.go) to the
// store (store.go). In a large tree it looks only where notifications point (notified.go),
// and at the rest while no call is running (idle.go). Folders that are too large to watch are
// opaque (opaque.go), and those of packages and build output are only summed up (survey.go).
//
// An undo joins the records' changes to each path (history.go), finishes those that
// a crash left open (crash.go), decides what to put back (plan.go), and writes it (restore.go).
package changes

import (
	"cmp"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/sys/watch"
)

// Options says which workspace is meant and where its contents are saved.
type Options struct {
	Workspace string
	// Origin, if set, is the folder that the workspace is a copy of, whose repository serves for it.
	Origin string
	// Added are the real paths of other folders that calls may change.
	Added []string
	// Git is set if the caller has just asked for the state of the repository. The tracker closes it.
	Git *GitQuery
	// Run names the run, whose trackers share what they know of its own large files.
	Run string
	// Store is a folder that any number of workspaces and processes may share.
	Store string
	// StoreLimit is the most bytes that the store holds. The default is 4 GiB.
	StoreLimit int64
	// Skip names files and folders of our own, such as the journals, that may
	// be inside the workspace. The store and .astralis are always skipped.
	Skip []string
	// Lazy leaves the baseline to the first call that needs it, for a run that
	// is not expected to make one.
	Lazy bool
	// Watcher, if set, says where to look in a large tree. The caller closes it.
	Watcher *watch.Watcher
	// Private reports the paths whose contents a summary must not show.
	Private func(path string) bool
}

// A Record says what one call changed. A call has two: an open one from before
// it, which is enough to undo it after a crash, and a closed one from after it.
type Record struct {
	Call    string    `json:"call"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Folder is the added folder that the record is about, and that its paths are
	// relative to. It is empty for the workspace.
	Folder Path `json:"folder,omitzero"`
	// AfterTurn is set, by the caller, for a held call that ran between the turns of a
	// chat. It names the turn that the record counts with.
	AfterTurn string `json:"afterTurn,omitzero"`

	// Open says that the call's effects are not known yet. The state before it
	// is then in Snapshot or, for a call that named its paths, in Files.
	Open     bool   `json:"open,omitzero"`
	Snapshot string `json:"snapshot,omitzero"`
	Files    []File `json:"files,omitempty"`

	// Unchecked says that only the folders which notifications named were compared after the
	// call, with Snapshot. A later record has the call in Checked, and any change that was missed.
	Unchecked bool     `json:"unchecked,omitzero"`
	Checked   []string `json:"checked,omitempty"`

	// Survey is the Call of a later record, which says what the commands from this one
	// on did to folders of packages. If there is no such record, that is not known.
	Survey string `json:"survey,omitzero"`

	// Changes holds the first few changes. More counts the others, which are in
	// the store under the hash Rest.
	Changes []Change `json:"changes,omitempty"`
	More    int      `json:"more,omitzero"`
	Rest    string   `json:"rest,omitzero"`

	// Outside names what changed while no call of ours could have changed it.
	Outside     []Path `json:"outside,omitempty"`
	MoreOutside int    `json:"moreOutside,omitzero"`

	// Problem says why the record is not the whole story.
	Problem string `json:"problem,omitzero"`
}

// Time returns when the call ended or, if that is not known, when it began.
func (r Record) Time() time.Time { return cmp.Or(r.Ended, r.Started) }

// maxInline bounds each list in a record.
const maxInline = 100

// A File is the state of one path.
type File struct {
	Path    Path    `json:"path"`
	Version Version `json:"version,omitzero"`
}

// A Change is the state of one path before and after a call. The two are the same
// for an unsaved folder whose contents changed. The empty path is the workspace
// or added folder itself.
type Change struct {
	Path    Path    `json:"path"`
	Before  Version `json:"before,omitzero"`
	After   Version `json:"after,omitzero"`
	Ignored bool    `json:"ignored,omitzero"` // a command changed it, and ignore rules cover it
	// Background says that a command may have made it, and not the record's own call.
	Background bool `json:"background,omitzero"`
	// Lost says of a rebuildable folder that packages in it changed, or that half of its files have gone.
	Lost bool `json:"lost,omitzero"`
}

// isRewrite reports whether the path was a regular file, and still is.
func (c Change) isRewrite() bool { return c.Before.Kind == Regular && c.After.Kind == Regular }

// Kind is what is found at a path.
type Kind string

// The kinds.
const (
	Absent  Kind = ""
	Regular Kind = "file"
	Folder  Kind = "folder"
	Symlink Kind = "symlink"
	Special Kind = "special" // a socket, pipe or device
)

// A Version is what was at a path at one time. The zero Version is nothing.
type Version struct {
	Kind     Kind        `json:"kind"`
	Mode     fs.FileMode `json:"mode,omitzero"`
	Size     int64       `json:"size,omitzero"`
	Hash     string      `json:"sha256,omitzero"`
	Blob     string      `json:"blob,omitzero"` // git's name for the same bytes, which were therefore not copied
	Target   Path        `json:"target,omitzero"`
	Modified int64       `json:"mtime,omitzero"`   // in nanoseconds; identifies a file that was not read
	Touched  int64       `json:"ctime,omitzero"`   // in nanoseconds; dates a change after a crash
	Unsaved  string      `json:"unsaved,omitzero"` // why there is no copy
	// Rebuildable says that it needs no copy, as a tool can make it again.
	Rebuildable bool `json:"rebuildable,omitzero"`
	// Aside is the id of the undo that moved the file out of the way, in place of a copy.
	Aside string `json:"aside,omitzero"`
}

func (v Version) same(w Version) bool { return v.Mode == w.Mode && v.sameContent(w) }

// sameContent goes by the time of a file that was too large to hash.
func (v Version) sameContent(w Version) bool {
	switch {
	case v.Kind != w.Kind || v.Size != w.Size || v.Target != w.Target:
		return false
	case v.Hash != "" && w.Hash != "":
		return v.Hash == w.Hash
	default:
		return v.Modified == w.Modified
	}
}

// firstN splits a list into its first n elements and the count of the others.
func firstN[T any](list []T, n int) (first []T, more int) {
	n = min(n, len(list))
	return list[:n:n], len(list) - n
}

// A Path is a file name, relative to the workspace unless it is a link's target or
// in an added folder. One that is not UTF-8, which JSON needs, is encoded in quotes.
type Path string

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), `"`) {
		return []byte(p), nil
	}
	return strconv.AppendQuote(nil, string(p)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*p = Path(name)
	return err
}

// String returns the path as it is safe to print.
func (p Path) String() string {
	if quoted := strconv.Quote(string(p)); quoted[1:len(quoted)-1] != string(p) {
		return quoted
	}
	return string(p)
}

func (p Path) join(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "/" + Path(name)
}

// in returns the name by which to show a path of an added folder, or of the
// workspace if that is "".
func (p Path) in(folder Path) Path {
	if p == "" {
		return cmp.Or(folder, ".")
	}
	return folder.join(string(p))
}

// parent returns "" for a path at the top of the workspace.
func (p Path) parent() Path { return p[:max(0, strings.LastIndexByte(string(p), '/'))] }

func (p Path) base() string { return string(p[strings.LastIndexByte(string(p), '/')+1:]) }

func (p Path) names() []string { return strings.Split(string(p), "/") }

// Some lists the first n paths, and counts the rest.
func Some(paths []Path, n int) string {
	var names []string
	first, more := firstN(paths, n)
	for _, path := range first {
		names = append(names, path.String())
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
