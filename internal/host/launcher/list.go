package launcher

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A listedPackage is what "go list" says of a package.
type listedPackage struct {
	Dir, ImportPath   string
	Standard, DepOnly bool
	Module            *struct {
		Main                      bool
		Path, Version, Dir, GoMod string
		Replace                   *struct{ Path, Version string }
	}
	GoFiles, IgnoredGoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles, EmbedPatterns []string
}

// mutable reports whether the package's files can change, which those of a
// downloaded module can't. A vendored module has no folder of its own.
func (p listedPackage) mutable() bool {
	m := p.Module
	if m == nil {
		return !p.Standard
	}
	return m.Main || m.Dir == "" || m.Replace != nil && m.Replace.Version == ""
}

// list returns the target's package, and all that it imports.
func (t target) list(ctx context.Context, flags ...string) (packages []listedPackage, _ error) {
	const fields = "Dir,ImportPath,Standard,DepOnly,Module,GoFiles,IgnoredGoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,EmbedPatterns"
	out, err := t.goCommand(ctx, append([]string{"list", "-deps", "-json=" + fields}, flags...)...)
	listed := json.NewDecoder(bytes.NewReader(out))
	for err == nil && listed.More() {
		var p listedPackage
		err = listed.Decode(&p)
		packages = append(packages, p)
	}
	return packages, err
}

// leftOut returns the Go files that another platform, or other tags, would compile.
func (p listedPackage) leftOut() []string {
	return slices.DeleteFunc(slices.Clone(p.IgnoredGoFiles), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

// identity is the version of a downloaded package, and a hash of the files of any other.
func (p listedPackage) identity() (string, error) {
	if !p.mutable() {
		return fmt.Sprint(p.Module.Path, " ", p.Module.Version, " ", p.Module.Replace), nil
	}
	h := sha256.New()
	if p.DepOnly { // the program's own may be named as a file or as a folder
		fmt.Fprintln(h, p.ImportPath)
	}
	for _, files := range [][]string{p.GoFiles, p.leftOut(), p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.EmbedFiles} {
		for _, name := range files {
			text, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				return "", err
			}
			if filepath.Ext(name) == ".go" { // a checkout may change line endings, which go ignores
				text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
			}
			fmt.Fprintf(h, "%x ", sha256.Sum256(text))
		}
		fmt.Fprintln(h)
	}
	fmt.Fprintln(h, p.EmbedFiles)
	return fmt.Sprintf("%x", h.Sum(nil)), nil
}
