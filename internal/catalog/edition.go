package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// format goes up whenever a field of [Model] is added or changes its meaning,
// so that a copy which another release saved is not used.
const format = 1

// maxSize is some twenty times the size of a catalog.
const maxSize = 8 << 20

// An Edition says what a catalog was made from.
type Edition struct {
	// Main is the source whose word counts, and whose date is the catalog's.
	Main Source `json:"main"`
	// Extra is the source of the models that Main lacks.
	Extra Source `json:"extra"`

	// The rest is filled in by [New].
	Format   int    `json:"format"`
	Models   int    `json:"models"`
	Checksum uint32 `json:"crc32"` // of the lines after the first
}

// A Source is one release of a package that has data on models.
type Source struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Date    time.Time `json:"date"`
}

// After reports whether the edition has later data than another.
func (e Edition) After(other Edition) bool {
	return cmp.Or(e.Main.Date.Compare(other.Main.Date), e.Extra.Date.Compare(other.Extra.Date)) > 0
}

// Edition returns what the catalog was made from, or zero if its first line is damaged.
func (c *Catalog) Edition() (e Edition) {
	first, _, _ := strings.Cut(c.text, "\n")
	if jsonx.Unmarshal([]byte(first), &e) != nil {
		return Edition{}
	}
	return e
}

// New returns a catalog of the models, which it sorts.
func New(e Edition, models []Model) (*Catalog, error) {
	slices.SortFunc(models, func(a, b Model) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.ID, b.ID))
	})
	var body bytes.Buffer
	for _, m := range models {
		if err := jsonx.Append(&body, m); err != nil {
			return nil, err
		}
		body.WriteByte('\n')
	}
	if body.Len() > maxSize/2 {
		return nil, errors.New("the catalog would be over 4 MiB")
	}
	e.Format = format
	e.Models = len(models)
	e.Checksum = crc32.ChecksumIEEE(body.Bytes())
	first, err := jsonx.Marshal(e)
	return &Catalog{text: string(first) + "\n" + body.String()}, err
}

// Write replaces a file with the catalog, in one move.
func (c *Catalog) Write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(c.text), 0o644)
}

// SavedPath returns where a refreshed catalog is kept.
func SavedPath() (string, error) { return dirs.Cache("catalog.jsonl") }

// Open returns the saved catalog if it is whole and later than the embedded
// one, and otherwise the embedded one. The catalog is always usable: an error
// only says that a saved one was passed over as damaged.
func Open() (*Catalog, error) {
	builtIn := Embedded()
	path, err := SavedPath()
	if err != nil {
		return builtIn, nil // with no home, none was saved
	}
	saved, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return builtIn, nil
	}
	if err != nil {
		return builtIn, &fs.PathError{Op: "cannot use the saved catalog", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	if e := saved.Edition(); e.Format != format || !e.After(builtIn.Edition()) {
		return builtIn, nil
	}
	saved.older = builtIn
	return saved, nil
}

func read(path string) (*Catalog, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := textfile.ReadUpTo(f, maxSize)
	if err != nil {
		return nil, err
	}
	c := &Catalog{text: string(text)}
	_, body, _ := bytes.Cut(text, []byte("\n"))
	if len(body) == 0 || c.Edition().Checksum != crc32.ChecksumIEEE(body) {
		return nil, errors.New("it is damaged")
	}
	return c, nil
}
