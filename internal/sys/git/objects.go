package git

import (
	"compress/zlib"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// storeObjects adds the command's objects to the repository, and those of LFS. It removes
// and replaces none, and passes over any whose name is not the hash of its contents.
func (d *delivery) storeObjects() error {
	for _, top := range []string{"objects", "lfs/objects"} {
		err := fs.WalkDir(d.working.FS(), top, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return unlessMissing(err)
			}
			return d.storeObject(file)
		})
		if err != nil {
			return fmt.Errorf("its objects could not be stored: %w", err)
		}
	}
	return nil
}

func (d *delivery) storeObject(file string) error {
	source, err := d.working.Open(file)
	if err != nil {
		return err
	}
	defer source.Close()
	dir, name := path.Split(file)
	loose := path.Base(dir) + name
	switch {
	case dir == "objects/pack/" && strings.HasPrefix(name, "pack-") && strings.HasSuffix(name, ".pack"):
		_, err = d.run(source, "index-pack", "--stdin") // it works out each name for itself
	case isID(loose) && dir == "objects/"+loose[:2]+"/":
		if contents, zlibErr := zlib.NewReader(source); zlibErr == nil && hashesTo(contents, loose) {
			err = d.target.add(file, source)
		}
	case isID(name) && dir == "lfs/objects/"+name[:2]+"/"+name[2:4]+"/":
		if _, missing := d.target.Lstat(file); missing != nil && hashesTo(source, name) {
			err = d.target.add(file, source)
		}
	}
	return err
}

func hashesTo(contents io.Reader, id string) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	_, err := io.Copy(hash, contents)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == id
}

// add copies source to a read-only file, unless there is one. Git prunes a draft that a crash leaves.
func (f folder) add(file string, source *os.File) error {
	if _, err := f.Lstat(file); err == nil {
		return nil
	}
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := f.MkdirAll(path.Dir(file), 0o777); err != nil {
		return err
	}
	name := path.Dir(file) + "/tmp_obj_" + rand.Text()
	draft, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Close()); err != nil {
		return errors.Join(err, f.Remove(name))
	}
	return f.Rename(name, file)
}
