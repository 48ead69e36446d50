package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

const (
	maxFileSize    = 4 << 20
	maxMCPFileSize = 16 << 20 // another agent may keep its history in the same file
)

// Options say where the files are.
type Options struct {
	// Dir is the folder that the work is in. The default is the working folder.
	Dir string
	// Path names a file to read in place of the project's. It must exist.
	Path string
	// UserDir is the user's config folder. The default is astralis in $XDG_CONFIG_HOME or ~/.config.
	UserDir string
}

// A Project is the configuration of one folder: its project's file, on top of the user's.
type Project struct {
	// Dir is absolute.
	Dir string
	// Root is the project's folder: the nearest that has a config file or mods, from Dir
	// up to the root of its repository. It is Dir if none has, or if the file was named.
	Root string
	// Files are those that were read, the user's first. There may be none.
	Files []string
	// Grants are the parts that need trust. With none, the two configs say the same.
	Grants []Grant
	// Trusted has every part in effect, and Untrusted leaves out the grants.
	Trusted, Untrusted *Config

	// MCPFiles are the other agents' files that were read, and Offers their servers. A file
	// that can't be read is in both configs, as a server of that name with a Fault.
	MCPFiles []string
	Offers   []Offer
	// PassedOver names the keys and entries, in any of the files, that have no effect.
	PassedOver []*Error
}

// Load reads the user's file and the project's. A setting in the project's
// replaces the user's, a provider or MCP server is replaced whole, a provider's
// correction is laid over the user's entry, and mods and hooks add up.
// A fault in either file is an [*Error], unless it is in one MCP server's entry.
func Load(o Options) (*Project, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir, Root: dir}
	folders := dirs.UpToProjectRoot(dir)
	if i := slices.IndexFunc(folders, isProject); i >= 0 && o.Path == "" {
		p.Root = folders[i]
	}
	own := &Config{MCPServers: map[string]MCPServer{}}
	userFile := ""
	usual, _ := dirs.Config() // with no home there is no such file
	if userDir := cmp.Or(o.UserDir, usual); userDir != "" {
		userFile = filepath.Join(userDir, FileName)
		if own, err = p.layer(own, source{path: userFile, dir: userDir}); err != nil {
			return nil, err
		}
	}
	p.Trusted = own
	if path := cmp.Or(o.Path, filepath.Join(p.Root, FileName)); path != userFile {
		if p.Trusted, err = p.layer(own, source{path: path, dir: p.Root, required: o.Path != "", project: p.Root}); err != nil {
			return nil, err
		}
	} else if o.Path != "" && len(p.Files) == 0 {
		return nil, unreadable(path, fs.ErrNotExist)
	}
	p.withhold(own)
	p.readOffers(folders)
	return p, nil
}

func isProject(dir string) bool { return dirs.Exists(filepath.Join(dir, FileName)) || hasMods(dir) }

// A source is one of the two config files.
type source struct {
	path     string
	required bool
	// dir is what its mods are relative to.
	dir string
	// project is the folder of its MCP servers, and is empty for the user's file.
	project string
}

// layer returns base with a file laid over it.
func (p *Project) layer(base *Config, from source) (*Config, error) {
	text, err := read(from.path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) && !from.required {
		return base, nil
	} else if err != nil {
		return nil, unreadable(from.path, err)
	}
	parser := newParser(from.path, text)
	file, err := parser.parse()
	if err != nil {
		return nil, err
	}
	p.Files = append(p.Files, from.path)
	p.PassedOver = append(p.PassedOver, parser.passedOver...)
	for name, server := range file.MCPServers {
		server.Dir = from.project
		file.MCPServers[name] = server
	}

	// Decoding over the scalars keeps those that the file does not mention.
	c := &Config{DefaultModel: base.DefaultModel, Budget: base.Budget, Retries: base.Retries, TUI: base.TUI}
	c.TUI.Tools = slices.Clone(base.TUI.Tools) // the decoder writes into a slice that it is given
	c.TUI.Mods = nil
	if err := parser.decode(c); err != nil {
		return nil, err
	}
	c.RetriesGiven = base.RetriesGiven || file.RetriesGiven
	c.BuiltinProviders = cmp.Or(file.BuiltinProviders, base.BuiltinProviders)
	c.Providers = layerProviders(base.Providers, file.Providers)
	c.MCPServers = union(base.MCPServers, file.MCPServers)
	c.Hooks = base.Hooks.With(file.Hooks)
	c.TUI.Mods = slices.Clone(base.TUI.Mods)
	for _, mod := range file.TUI.Mods {
		c.TUI.Mods = append(c.TUI.Mods, resolve(from.dir, mod))
	}
	return c, nil
}

// readRegular is read for a file that nobody named. It refuses a pipe or a device, which could keep us waiting.
func readRegular(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	return read(path, limit)
}

func read(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := textfile.ReadUpTo(f, limit)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB", limit>>20)
	}
	return text, err
}

func unreadable(path string, err error) *Error {
	if errors.Is(err, fs.ErrNotExist) {
		return &Error{File: path, Problem: "no such config file", Fix: "check the path, or run `astralis init` to write one"}
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &Error{File: path, Problem: "cannot read the config: " + err.Error()}
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func union[V any](base, over map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
