package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/jsonedit"
)

// A Scope says whose config is to be changed.
type Scope string

// The scopes. With none, it is the file that the user named, or else the user's.
const (
	User    Scope = "user"
	Project Scope = "project"
)

// fileOf returns the config file of a scope. A project with none gets one at the root of its repository.
func (e *Env) fileOf(scope Scope) (string, error) {
	switch {
	case scope != User && e.named != "":
		return e.named, nil
	case scope != Project:
		return dirs.Config(config.FileName)
	}
	dir := e.Project.Root
	if !dirs.Exists(filepath.Join(dir, config.FileName)) && len(e.Project.Grants) == 0 {
		folders := dirs.UpToProjectRoot(dir)
		dir = folders[len(folders)-1]
	}
	return filepath.Join(dir, config.FileName), nil
}

// AddServers writes entries, which are JSON by name, into a config file, and returns its
// path. If the file has one of the names already, it adds none.
func (e *Env) AddServers(ctx context.Context, scope Scope, entries map[string]string) (string, error) {
	path, err := e.fileOf(scope)
	if err != nil {
		return "", err
	}
	return path, e.edit(ctx, path, func(text []byte) (_ []byte, err error) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if _, err := withoutServer(text, name, e.listsIn(path)); err == nil {
				return nil, fmt.Errorf("it already has a server named %q; choose another name, or first run `astralis mcp remove`", name)
			}
			if text, err = jsonedit.Set(text, []byte(entries[name]), "mcpServers", name); err != nil {
				return nil, err
			}
		}
		return text, nil
	})
}

// RemoveServer takes a server out of the file that has it, and returns the path of that.
// Only the scope Project reaches into a file that other agents use too.
func (e *Env) RemoveServer(ctx context.Context, scope Scope, name string) (string, error) {
	userFile, err := e.fileOf(User)
	if err != nil {
		return "", err
	}
	having := slices.DeleteFunc(slices.Concat(e.Project.Files, e.Project.MCPFiles), func(path string) bool {
		text, _ := os.ReadFile(path) // it has just been loaded
		if slices.Contains(e.Project.MCPFiles, path) && !namesServer(text, name) {
			return true
		}
		_, err := withoutServer(text, name, e.listsIn(path))
		return err != nil || scope != "" && (scope == User) != (path == userFile)
	})
	switch {
	case len(having) == 0:
		return "", noSuchServer(name)
	case scope == "" && len(having) > 1 && having[0] == userFile && slices.Contains(e.Project.Files, having[1]):
		return "", fmt.Errorf("both %s and %s have %q; choose with --scope user or --scope project", having[0], having[1], name)
	case scope == "" && slices.Contains(e.Project.MCPFiles, having[0]):
		return "", fmt.Errorf("%q is in %s, which other agents use too; to remove it from there, add --scope project", name, having[0])
	}
	return having[0], e.edit(ctx, having[0], func(text []byte) ([]byte, error) { return withoutServer(text, name, e.listsIn(having[0])) })
}

// namesServer tells a server in another agent's file from that file's other keys.
func namesServer(text []byte, name string) bool {
	list, _ := config.ParseMCP("", text) // a broken file has none
	_, isServer := list.Servers[name]
	return isServer
}

// listsIn returns the keys under which a file may have servers.
func (e *Env) listsIn(path string) [][]string {
	lists := [][]string{{"mcpServers"}, {"mcpServers", "mcpServers"}, {"servers"}, {"mcp", "servers"}}
	if slices.Contains(e.Project.MCPFiles, path) {
		lists = append(lists, []string{"mcp"}, []string{"mcp_servers"}, []string{"context_servers"}, nil)
	}
	return lists
}

func withoutServer(text []byte, name string, lists [][]string) (edited []byte, err error) {
	for _, list := range lists {
		if edited, err = jsonedit.Delete(text, append(list, name)...); !errors.Is(err, jsonedit.ErrNotFound) {
			break
		}
	}
	return edited, err
}

// edit changes a file, which need not exist. The change is the user's own, so a
// project's config that was trusted, or needed no trust, is trusted afterwards.
func (e *Env) edit(ctx context.Context, path string, change func([]byte) ([]byte, error)) error {
	userFile, err := e.fileOf(User)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(userFile), 0o700); err != nil {
		return err
	}
	release, err := filelock.Acquire(ctx, userFile+".lock")
	if err != nil {
		return err
	}
	defer release()
	if path == userFile || path == e.named {
		return rewrite(path, 0o600, change)
	}
	if !realpath.Within(realpath.Of(path), realpath.Of(filepath.Dir(path))) {
		return fmt.Errorf("%s is a link to a file in another folder; edit that by hand", path)
	}
	before, err := Load(Options{Dir: e.Project.Dir}) // now that nobody else is editing
	if err != nil {
		return err
	}
	wasTrusted := before.configIsTrusted()
	if err := rewrite(path, 0o644, change); err != nil || !wasTrusted || filepath.Base(path) != config.FileName {
		return err
	}
	after, err := Load(Options{Dir: e.Project.Dir})
	if err != nil {
		return err
	}
	return after.configPin().save()
}

// rewrite replaces a file's text in one move. It follows a link, as into a folder of dotfiles.
func rewrite(path string, perm fs.FileMode, change func([]byte) ([]byte, error)) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text, err = change(text); err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	return atomicfile.Write(realpath.Of(path), text, perm)
}
