package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/watch"
)

// A node is one path of a tree, as the last scan found it. There is one for every file,
// so it packs its [Version] into 96 bytes.
type node struct {
	name    string
	stamp   posix.Stamp
	sum     [sha256.Size]byte // zero if it was not read
	mode    fs.FileMode
	kindAt  uint8 // its place in kinds
	inGit   bool  // it has the bytes of its blob in the tree's index
	unsure  bool  // see [finding]
	ignored bool
	*extra
}

// An extra is what a saved file has no use for.
type extra struct {
	children    []*node // sorted by name
	mark        watch.Mark
	reach       reach
	rebuildable bool
	unsaved     string
	target      Path
	blob        string // of a node from a snapshot, which has no index
}

// noExtra is shared by the nodes that need none. Call [node.extend] before writing to one.
var noExtra = new(extra)

var kinds = []Kind{Absent, Regular, Folder, Symlink, Special}

// reach says how much of a folder is known. It is decided once, so that a change
// of ignore rules can't make old files look new.
type reach uint8

const (
	unlisted reach = iota // older than we are, and known only in part
	fresh                 // newer than we are, and not listed yet
	listed
	opaque // only what a call has named, and the data that was found in it, is watched
)

func newNode(name string) *node { return &node{name: name, extra: noExtra} }

// storedNode returns a node that has a version, and that the next scan must look at.
func storedNode(name string, v Version) *node {
	n := newNode(name)
	n.setVersion(v, posix.Stamp{Modified: v.Modified, Changed: v.Touched})
	n.unsure = true
	if v.Blob != "" {
		n.inGit = false
		n.extend().blob = v.Blob
	}
	return n
}

func (n *node) extend() *extra {
	if n.extra == noExtra {
		n.extra = new(extra)
	}
	return n.extra
}

func (n *node) kind() Kind { return kinds[n.kindAt] }

// version leaves out a blob that is in the index. [tree.versionOf] has that too.
func (n *node) version() Version {
	v := Version{
		Kind: n.kind(), Mode: n.mode, Touched: n.stamp.Changed,
		Target: n.target, Unsaved: n.unsaved, Rebuildable: n.rebuildable, Blob: n.blob,
	}
	if v.Kind == Regular {
		v.Size = n.stamp.Size
		v.Modified = n.stamp.Modified
	}
	if n.sum != [sha256.Size]byte{} {
		v.Hash = hex.EncodeToString(n.sum[:])
	}
	return v
}

// setVersion takes a version, and the stamp that it was found with.
func (n *node) setVersion(v Version, stamp posix.Stamp) {
	n.kindAt = uint8(max(slices.Index(kinds, v.Kind), 0))
	n.mode = v.Mode
	n.stamp = stamp
	if v.Kind == Regular {
		n.stamp.Size = v.Size // it may have shrunk before it was read
	}
	n.sum = [sha256.Size]byte{}
	if sum, err := hex.DecodeString(v.Hash); err == nil {
		copy(n.sum[:], sum)
	}
	n.inGit = v.Blob != ""
	if n.extra != noExtra || v.Kind != Regular || v.Unsaved != "" {
		e := n.extend()
		e.target = v.Target
		e.unsaved = v.Unsaved
		e.rebuildable = v.Rebuildable
		e.blob = ""
	}
}

func (n *node) opacity() opacity { return opacity{n.unsaved, n.rebuildable} }

func (n *node) placeOf(name string) (int, bool) {
	return slices.BinarySearchFunc(n.children, name, func(child *node, name string) int { return strings.Compare(child.name, name) })
}

// child returns nil if there is none of that name, or if n is nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	if i, found := n.placeOf(name); found {
		return n.children[i]
	}
	return nil
}

// put puts a node in a folder, or removes it if nothing is there any more.
func (n *node) put(child *node) {
	i, found := n.placeOf(child.name)
	switch {
	case found && child.kind() == Absent:
		n.children = slices.Delete(n.children, i, i+1)
	case found:
		n.children[i] = child
	case child.kind() != Absent:
		n.extend().children = slices.Insert(n.children, i, child)
	}
}

// adopt adds nodes whose names the folder does not have.
func (n *node) adopt(children []*node) {
	if len(children) == 0 {
		return
	}
	n.extend().children = slices.Concat(n.children, children)
	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
}

// each yields n and all that is beneath it, a folder before its entries.
func (n *node) each(path Path, yield func(Path, *node) bool) bool {
	if !yield(path, n) {
		return false
	}
	for _, child := range n.children {
		if !child.each(path.join(child.name), yield) {
			return false
		}
	}
	return true
}
