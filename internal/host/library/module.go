package library

import (
	"bytes"
	"fmt"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// Module is the library's import path.
const Module = "github.com/astralis-go/astralis"

// thin lists the modules that a workflow needs unless it imports a provider or the MCP client.
var thin = []string{
	"github.com/bmatcuk/doublestar/v4",
	"github.com/go-json-experiment/json",
	"github.com/gofrs/flock",
	"github.com/rogpeppe/go-internal",
	"github.com/santhosh-tekuri/jsonschema/v6",
	"github.com/tidwall/gjson",
	"github.com/tidwall/match",
	"github.com/tidwall/pretty",
	"go.yaml.in/yaml/v3",
	"golang.org/x/image",
	"golang.org/x/sync",
	"golang.org/x/sys",
	"golang.org/x/text",
	"mvdan.cc/sh/v3",
}

func ownGoMod() *modfile.File {
	mod, _ := modfile.Parse("go.mod", read("go.mod"), nil) // this program was built with it
	return mod
}

// GoVersion returns the oldest version of Go that builds the library, such as "1.26.0".
func GoVersion() string { return ownGoMod().Go.Version }

// ModuleFiles returns the go.mod and go.sum of a new module with the given name.
// Lib is the path from there to its copy of the library, and starts with "./" or "../".
func ModuleFiles(name, lib string) (mod, sum []byte) {
	var requires string
	for _, need := range ownGoMod().Require {
		if slices.Contains(thin, need.Mod.Path) {
			requires += fmt.Sprintf("\t%s %s // indirect\n", need.Mod.Path, need.Mod.Version)
		}
	}
	const format = "module %s\n\ngo %s\n\nrequire %s v0.0.0\n\nrequire (\n%s)\n\nreplace %[3]s => %[5]s\n"
	return fmt.Appendf(nil, format, name, GoVersion(), Module, requires, lib), read("go.sum")
}

// MeetRequirements edits a go.mod so that it builds with this version of the library.
// It adds what every workflow needs, and raises what is too old. It removes and lowers nothing.
func MeetRequirements(mod *modfile.File) error {
	find := func(path string) int {
		return slices.IndexFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == path })
	}
	if find(Module) < 0 {
		mod.AddNewRequire(Module, "v0.0.0", false)
	}
	for _, need := range ownGoMod().Require {
		switch i := find(need.Mod.Path); {
		case i < 0 && slices.Contains(thin, need.Mod.Path):
			mod.AddNewRequire(need.Mod.Path, need.Mod.Version, true)
		case i >= 0 && semver.Compare(mod.Require[i].Mod.Version, need.Mod.Version) < 0:
			if err := mod.AddRequire(need.Mod.Path, need.Mod.Version); err != nil {
				return err
			}
		}
	}
	mod.Cleanup()
	if mod.Go == nil || version.Compare("go"+mod.Go.Version, "go"+GoVersion()) < 0 {
		return mod.AddGoStmt(GoVersion())
	}
	return nil
}

// AddSums returns a go.sum with the library's lines added. One that has them all is returned as it is.
func AddSums(sums []byte) []byte {
	lines := strings.FieldsFunc(string(sums)+"\n"+string(read("go.sum")), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if len(lines) <= bytes.Count(sums, []byte("\n")) {
		return sums
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
