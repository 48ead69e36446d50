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

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

const maxFileSize = 4 << 20

// Options say where the files are.
type Options struct {
	// Dir is the project's folder. The default is the working folder.
	Dir string
	// Path names a file to read in place of the one in Dir. It must exist.
	Path string
	// UserDir is the user's config folder. The default is astralis in $XDG_CONFIG_HOME or ~/.config.
	UserDir string
}

// A Project is the configuration of one folder: its file, on top of the user's.
type Project struct {
	// Dir is absolute.
	Dir string
	// Files are those that were read, the user's first. There may be none.
	Files []string
	// Grants are the parts that need trust. With none, the two configs say the same.
	Grants []Grant
	// Trusted has every part in effect, and Untrusted leaves out the grants.
	Trusted, Untrusted *Config
}

// Load reads the user's file and the project's. A setting in the project's
// replaces the user's, a provider or MCP server is replaced whole, and mods add
// up. A fault in either file is an [*Error].
func Load(o Options) (*Project, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir}
	own := &Config{}
	userFile := ""
	usual, _ := dirs.Config() // with no home there is no such file
	if userDir := cmp.Or(o.UserDir, usual); userDir != "" {
		userFile = filepath.Join(userDir, FileName)
		if own, err = p.layer(own, userFile, userDir, false); err != nil {
			return nil, err
		}
	}
	p.Trusted = own
	if path := cmp.Or(o.Path, filepath.Join(dir, FileName)); path != userFile {
		if p.Trusted, err = p.layer(own, path, dir, o.Path != ""); err != nil {
			return nil, err
		}
	} else if o.Path != "" && len(p.Files) == 0 {
		return nil, unreadable(path, fs.ErrNotExist)
	}
	p.withhold(own)
	return p, nil
}

// layer returns base with a file laid over it. The file's mods are relative to dir.
func (p *Project) layer(base *Config, path, dir string, required bool) (*Config, error) {
	text, err := read(path)
	if errors.Is(err, fs.ErrNotExist) && !required {
		return base, nil
	} else if err != nil {
		return nil, unreadable(path, err)
	}
	file, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	p.Files = append(p.Files, path)

	// Decoding over the scalars keeps those that the file does not mention.
	c := &Config{DefaultModel: base.DefaultModel, Budget: base.Budget, Retries: base.Retries, TUI: base.TUI}
	c.TUI.Tools = slices.Clone(base.TUI.Tools) // the decoder writes into a slice that it is given
	c.TUI.Mods = nil
	if err := jsonx.Unmarshal(text, c); err != nil {
		return nil, err
	}
	c.RetriesGiven = base.RetriesGiven || file.RetriesGiven
	c.BuiltinProviders = cmp.Or(file.BuiltinProviders, base.BuiltinProviders)
	c.Providers = layerProviders(base.Providers, file.Providers)
	c.MCPServers = union(base.MCPServers, file.MCPServers)
	c.TUI.Mods = slices.Clone(base.TUI.Mods)
	for _, mod := range file.TUI.Mods {
		c.TUI.Mods = append(c.TUI.Mods, resolve(dir, mod))
	}
	return c, nil
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := textfile.ReadUpTo(f, maxFileSize)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB", maxFileSize>>20)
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
