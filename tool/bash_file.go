package tool

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/sandbox"
)

// maxFileBytes keeps a command that prints without end from filling the disk.
const maxFileBytes = 256 << 20

// An outputFile keeps a whole stream in a file, with its secrets hidden. Most streams are
// short, so the file is made only once the stream has outgrown a result, or its name is needed.
// A write never fails: the command goes on whatever becomes of the file.
type outputFile struct {
	// folder returns where to make the file. If it is nil, nothing is kept.
	folder  func() (sandbox.Scratch, error)
	secrets func() redact.Set

	early     []byte // what came before the file was made
	name      string
	file      *os.File
	redacting *redact.Writer // to the file
	size      int
	ended     bool
	err       error // why the file does not have it all
}

func (o *outputFile) Write(data []byte) (int, error) {
	switch {
	case o.folder == nil || o.err != nil:
	case o.file != nil:
		o.append(data)
	default:
		o.early = append(o.early, data...)
		if len(o.early) > maxBashText {
			o.create()
		}
	}
	return len(data), nil
}

// create makes the file, unless that has been done or tried.
func (o *outputFile) create() {
	if o.file != nil || o.err != nil {
		return
	}
	folder, err := o.folder()
	if err != nil {
		o.err = err
		return
	}
	base := "output-" + strings.ToLower(rand.Text()[:6]) + ".log"
	// O_EXCL follows no link that a command may have put there.
	o.file, o.err = os.OpenFile(filepath.Join(folder.Path, base), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if o.err != nil {
		return
	}
	o.name = filepath.Join(folder.Name, base)
	o.redacting = redact.NewWriter(o.file, o.secrets)
	o.append(o.early)
	o.early = nil
	if o.ended {
		o.close()
	}
}

func (o *outputFile) append(data []byte) {
	o.size += len(data)
	if o.size > maxFileBytes {
		o.err = fmt.Errorf("it ends at %d MiB", maxFileBytes>>20)
		return
	}
	_, o.err = o.redacting.Write(data)
}

// close says that the stream is over. The file can still be made afterwards.
func (o *outputFile) close() {
	o.ended = true
	if o.file == nil {
		return
	}
	if o.err == nil { // else what is held back may be half of a secret
		o.err = o.redacting.Flush()
	}
	o.file.Close()
}

// whereabouts tells a model where the whole stream is, and makes the file if need be.
func (o *outputFile) whereabouts() string {
	if o.folder != nil {
		o.create()
	}
	switch {
	case o.name == "":
		return "to see them, filter the output or send it to a file"
	case o.err != nil:
		return fmt.Sprintf("%s has the start of the output (%v)", o.name, o.err)
	}
	return o.name + " has the whole output"
}

// outputFolder returns the folder of an [outputFile]. Where every command runs outside the
// sandbox, none could find it by any name but its real path.
func (sh shell) outputFolder() func() (sandbox.Scratch, error) {
	if sh.Tmp == nil || sh.Outside == nil || !sh.Outside() {
		return sh.Tmp
	}
	return func() (sandbox.Scratch, error) {
		tmp, err := sh.Tmp()
		return sandbox.Scratch{Name: tmp.Path, Path: tmp.Path}, err
	}
}
