package launcher

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/host/library"
)

// Code identifies the program's source, with all that it imports and embeds. Unlike
// its Hash, that does not depend on the machine, the folder or the platform. It
// fails if the source has changed since the program was built.
func (p *Program) Code(ctx context.Context) (string, error) {
	built, err := p.Hash()
	if err != nil {
		return "", err
	}
	t, err := targetOf(ctx, p.Source)
	if err != nil {
		return "", err
	}
	code, err := t.code(ctx)
	if err != nil {
		return "", err
	}
	again, err := Build(ctx, p.Source, nil)
	if err != nil {
		return "", err
	}
	now, err := again.Hash()
	if err != nil {
		return "", err
	}
	if now != built {
		return "", fmt.Errorf("%s changed while it was being built: try again", p.Source)
	}
	return code, nil
}

// code hashes the packages that the target imports on any supported platform.
func (t target) code(ctx context.Context) (string, error) {
	env := slices.Clip(t.env)
	parts := map[string]bool{}
	varies := false // whether the user's packages have files for some platforms only
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}} {
		t.env = append(env, "GOOS="+platform[0], "GOARCH="+platform[1], "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=1")
		packages, err := t.list(ctx, "-e") // it need not build there
		if err != nil {
			return "", err
		}
		for _, p := range packages {
			if p.Standard {
				continue
			}
			part, err := p.identity()
			if err != nil {
				return "", err
			}
			parts[part] = true
			varies = varies || p.mutable() && len(p.leftOut()) > 0 && !strings.HasPrefix(p.ImportPath, library.Module)
		}
		if !varies { // no other platform imports more of the user's packages
			break
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(slices.Sorted(maps.Keys(parts)), "\n")))), nil
}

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
