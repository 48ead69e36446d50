package secrets

import (
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/text/redact"
)

const (
	// A line of a key is indexed by a piece at every step, so each part that is asked about holds one.
	pieceStep   = 8
	pieceLength = redact.MinKeyPart - pieceStep
	// maxIgnoredBytes bounds what is read of ignored files, which can be vast.
	maxIgnoredBytes = 256 << 20
)

// A keySearch knows the private keys in files of any name, so that lines from the
// middle of one are hidden. Finding them all means reading every file, so that is
// done only when something like such a line is about to be shown.
type keySearch struct {
	tree *tree

	searching sync.Mutex
	current   bool // no file can have a key that is not known

	mu    sync.Mutex
	known map[string]bool     // the lines
	lines map[string][]string // by their pieces
}

// learn adds the private keys in the text of a file.
func (k *keySearch) learn(text string) {
	if !redact.MayHoldPrivateKey(text) {
		return
	}
	lines := redact.PrivateKeys(text)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, line := range lines {
		if k.known[line] {
			continue
		}
		line = strings.Clone(line) // or all the text would be kept
		k.known[line] = true
		for at := 0; at+pieceLength <= len(line); at += pieceStep {
			piece := line[at : at+pieceLength]
			k.lines[piece] = append(k.lines[piece], line)
		}
	}
}

// expire has the files searched again when next needed, since they may have changed.
func (k *keySearch) expire() {
	k.searching.Lock()
	defer k.searching.Unlock()
	k.current = false
}

// holds reports whether a run of base64 is part of a private key. It may read every file.
func (k *keySearch) holds(run string) bool {
	const sha256Length, sha512Length = 44, 88 // lock files are full of them
	if len(run) > sha256Length && len(run) != sha512Length && !k.knows(run) {
		k.search()
	}
	return k.knows(run)
}

// knows reports whether a run of base64 is part of a key that has been learned.
func (k *keySearch) knows(run string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for at := range pieceStep {
		for _, line := range k.lines[run[at:at+pieceLength]] {
			if strings.Contains(line, run) {
				return true
			}
		}
	}
	return false
}

// search learns the keys in every file, unless it has since the last call of expire.
func (k *keySearch) search() {
	k.searching.Lock()
	defer k.searching.Unlock()
	if k.current {
		return
	}
	var ignoredEntries, ignoredBytes atomic.Int64
	k.tree.visit(walk.Options{VisitIgnored: true}, func(e walk.Entry) error {
		overLimit := e.Ignored && (ignoredEntries.Add(1) > maxIgnoredEntries || ignoredBytes.Load() > maxIgnoredBytes)
		if overLimit || e.Ignored && e.Type.IsDir() && oneOf(e.Name(), packageFolders) {
			return fs.SkipDir
		}
		text := textOf(e)
		if e.Ignored {
			ignoredBytes.Add(int64(len(text)))
		}
		k.learn(text)
		return nil
	})
	k.current = true
}
