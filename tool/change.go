package tool

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

// A Change is the [Result.Details] of write and edit.
type Change struct {
	// Path is the file that changed, with links resolved. It is relative to the
	// root, or absolute if it lies outside.
	Path    string `json:"path"`
	Created bool   `json:"created,omitzero"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Diff is a unified diff. DiffCut says that only its first 64 KiB are here.
	Diff    string `json:"diff"`
	DiffCut bool   `json:"diffCut,omitzero"`
}

const (
	maxChangedBytes = 32 << 20
	maxDiffBytes    = 64 << 10
)

// fileLocks make changes to one file wait for each other, whichever set they come from.
var fileLocks [64]sync.Mutex

// A reviser works out a file's new text, and perhaps a remark on it for the model.
type reviser[In any] func(old *document, args In) (text, remark string, err error)

// changeTool makes a tool that gives a file the text that revise works out.
func changeTool[In any](name, description string, revise reviser[In]) Tool {
	t := fileTool(name, description, func(ctx context.Context, at place, args In) (Result, error) {
		hash := crc32.ChecksumIEEE([]byte(foldName(at.absolute(at.path))))
		lock := &fileLocks[hash%uint32(len(fileLocks))]
		lock.Lock()
		defer lock.Unlock()
		r, err := draft(at, revise, args)
		if err != nil {
			return Result{}, err
		}
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		return r.apply(at)
	})
	t.Preview = decoding(name, t.schema, placed(name, func(_ context.Context, at place, args In) (string, error) {
		r, err := draft(at, revise, args)
		return r.change.Diff, err
	}))
	return t
}

// A revision is a change that is ready to be made.
type revision struct {
	old    fs.FileInfo // nil if there is no file yet
	data   []byte
	change Change
	remark string
}

// draft works out a change and checks it, but writes nothing.
func draft[In any](at place, revise reviser[In], args In) (r revision, err error) {
	old, err := load(at)
	if err != nil {
		return r, err
	}
	text, remark, err := revise(old, args)
	if err != nil {
		return r, err
	}
	if markers := redact.Markers(text); len(markers) > len(redact.Markers(old.text)) {
		return r, fmt.Errorf("%s stands for a value that was hidden from you, and writing it would destroy that value; edit only the text around it", markers[0])
	}
	if isNotebook(at.path) {
		if err := checkNotebook(old.text, text); err != nil {
			return r, err
		}
	}
	if len(text) > maxChangedBytes {
		return r, errTooLarge
	}
	data, err := old.encode(text)
	change := describe(at.recorded(at.path), old.info == nil, old.mark+old.text, old.mark+text)
	return revision{old: old.info, data: data, change: change, remark: remark}, err
}

var errTooLarge = fmt.Errorf("files over %d MiB can't be changed with this tool", maxChangedBytes>>20)

// load reads a file that may be changed, and returns an empty document if there is none.
func load(at place) (*document, error) {
	f, info, err := at.open()
	if errors.Is(err, fs.ErrNotExist) {
		return &document{at: at}, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	switch {
	case info.IsDir():
		return nil, errors.New("it is a folder")
	case posix.HasOtherNames(info):
		return nil, errors.New("it has other names (hard links), which a change would either alter or be cut off from")
	case info.Mode()&0o222 == 0:
		return nil, errors.New("the file is marked read-only")
	case info.Size() > maxChangedBytes:
		return nil, errTooLarge
	}
	data, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	d := decode(data)
	d.info = info
	d.at = at
	return d, nil
}

// describe returns the details of a change, with the whole diff.
func describe(name string, created bool, before, after string) Change {
	c := Change{Path: name, Created: created}
	from := displayName(path.Join("a", name))
	to := displayName(path.Join("b", name))
	if created {
		from = "/dev/null"
	}
	switch {
	case before == after && !created:
	case search.IsBinary(before):
		c.Diff = fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	default:
		diff := unified.Compare(before, after)
		c.Diff = fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, diff)
		c.Added = diff.Count(unified.Added)
		c.Removed = diff.Count(unified.Removed)
	}
	return c
}

// apply writes the file, unless it has the new text already, and returns the call's result.
func (r revision) apply(at place) (_ Result, err error) {
	c := r.change
	text := fmt.Sprintf("Changed %s: +%d -%d lines.", at, c.Added, c.Removed)
	switch {
	case r.old == nil:
		text = fmt.Sprintf("Created %s: +%d lines.", at, c.Added)
		err = at.replace(r.data, nil)
	case c.Diff == "":
		text = at.String() + " already has this text, and keeps its own line endings; nothing changed."
	default:
		err = at.replace(r.data, r.old)
	}
	if err != nil {
		return Result{}, err
	}
	if len(c.Diff) > maxDiffBytes {
		c.Diff = c.Diff[:strings.LastIndexByte(c.Diff[:maxDiffBytes], '\n')+1]
		c.DiffCut = true
	}
	details, err := jsonx.Marshal(c)
	return Result{Text: text + r.remark, Details: details}, err
}
