package walk_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant writes files given as "name" or "name=content".
func plant(t failer, root string, files ...string) {
	t.Helper()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

// list returns the files that a walk meets, other than ignore files.
func list(t failer, root string, opts walk.Options) []string {
	t.Helper()
	var mu sync.Mutex
	var files []string
	must(t, walk.Walk(context.Background(), root, opts, func(e walk.Entry) error {
		mu.Lock()
		defer mu.Unlock()
		if e.Ignored {
			files = append(files, "!"+e.Path)
		} else if !e.Type.IsDir() && !strings.HasSuffix(e.Name(), "ignore") {
			files = append(files, e.Path)
		}
		return nil
	}))
	slices.Sort(files)
	return files
}

func TestIgnoreFiles(t *testing.T) {
	for _, c := range []struct {
		name, root string
		opts       walk.Options
		files      []string
		want       string
	}{
		{name: "nested", files: []string{".gitignore=*.log", "a.log", "a", "d/.gitignore=!keep.log\n/x", "d/keep.log", "d/b.log", "d/x", "d/e/x"}, want: "a d/e/x d/keep.log"},
		{name: "ignore outranks gitignore", files: []string{".gitignore=a\nb", ".ignore=!a\nc", "a", "b", "c"}, want: "a"},
		{name: "exclude", files: []string{".git/info/exclude=a\nb", ".gitignore=!b", "a", "b"}, want: "b"},
		{name: "BOM and CRLF", files: []string{".gitignore=\ufeffa\r\n\r\nb/\r\n", "a", "b/c", "c"}, want: "c"},
		{name: "braces are text", files: []string{".gitignore={a,b}", "a", "{a,b}"}, want: "a"},
		{name: "contents but one", files: []string{".gitignore=d/**\n!d/keep", "d/keep", "d/x"}, want: "d/keep"},
		{name: "above the start", opts: walk.Options{Start: "d/e"}, files: []string{".gitignore=/d/e/a", "d/.gitignore=e/b", "d/e/a", "d/e/b", "d/e/c", "f"}, want: "d/e/c"},
		{name: "above the root", root: "d/e", files: []string{".git/HEAD", ".gitignore=/d/e/a", "d/.gitignore=e/b", "d/e/a", "d/e/b", "d/e/c"}, want: "c"},
		{name: "not above the repository", root: "d", files: []string{".gitignore=a", "d/.git/HEAD", "d/a"}, want: "a"},
		{name: "not above a root outside git", root: "d", files: []string{".gitignore=a", "d/a"}, want: "a"},
		{name: "an ignored start", opts: walk.Options{Start: "d"}, files: []string{".gitignore=*", "d/a"}, want: "d/a"},
		{name: "inner repository", files: []string{".gitignore=a", "a", "d/.git/HEAD", "d/a"}, want: "d/a"},
		{name: "worktree", root: "w", files: []string{"m/.git/info/exclude=a", "m/.git/worktrees/w/commondir=../..\n", "w/.git=gitdir: ../m/.git/worktrees/w\n", "w/a", "w/b"}, want: "b"},
		{name: "visit ignored", opts: walk.Options{VisitIgnored: true}, files: []string{".gitignore=d\n!a", "d/a", "a"}, want: "!d !d/a a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			top := t.TempDir()
			plant(t, top, c.files...)
			if got := strings.Join(list(t, filepath.Join(top, c.root), c.opts), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLinksAreNotFollowed(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	plant(t, outside, "secret")
	must(t, os.Symlink(outside, filepath.Join(root, "link")))
	if got := list(t, root, walk.Options{}); !slices.Equal(got, []string{"link"}) {
		t.Errorf("got %q", got)
	}
	for _, start := range []string{"link", ".."} {
		if err := walk.Walk(t.Context(), root, walk.Options{Start: start}, func(walk.Entry) error { return nil }); err == nil {
			t.Errorf("a walk started at %s", start)
		}
	}
}

func TestAFolderThatVanishesIsReported(t *testing.T) {
	root := t.TempDir()
	plant(t, root, "gone/a")
	var lost string
	opts := walk.Options{Unreadable: func(path string, _ error) { lost = path }}
	must(t, walk.Walk(t.Context(), root, opts, func(e walk.Entry) error { return os.RemoveAll(filepath.Join(root, e.Path)) }))
	if lost != "gone" {
		t.Errorf("reported %q", lost)
	}
}

func TestVisitSteersTheWalk(t *testing.T) {
	root := t.TempDir()
	for i := range 200 {
		plant(t, root, fmt.Sprintf("d%d/f%d=text", i%3, i))
	}
	if got := list(t, root, walk.Options{}); len(got) != 200 {
		t.Errorf("met %d files of 200", len(got))
	}
	broken := errors.New("broken")
	for given, want := range map[error]error{fs.SkipDir: nil, fs.SkipAll: nil, broken: broken} {
		got := walk.Walk(t.Context(), root, walk.Options{}, func(e walk.Entry) error {
			if !e.Type.IsDir() {
				t.Errorf("after %v, met %s", given, e.Path)
			}
			return given
		})
		if !errors.Is(got, want) {
			t.Errorf("after %v, got %v", given, got)
		}
	}
	must(t, walk.Walk(t.Context(), root, walk.Options{Start: "d1"}, func(e walk.Entry) error {
		f, err := e.Open()
		if err != nil {
			return err
		}
		defer f.Close()
		text, _ := io.ReadAll(f)
		if info, err := e.Lstat(); err != nil || info.Size != 4 || string(text) != "text" {
			t.Errorf("%s: read %q, info %v, %v", e.Path, text, info, err)
		}
		return nil
	}))
}

// A visitor that takes only so many entries must not spend them all in the first subfolder.
func TestASmallFolderComesBeforeItsSubfolders(t *testing.T) {
	root := t.TempDir()
	for i := range 10 {
		plant(t, root, fmt.Sprintf("d%d/inner", i), fmt.Sprint("f", i))
	}
	var mu sync.Mutex
	var depths []int
	must(t, walk.Walk(t.Context(), root, walk.Options{}, func(e walk.Entry) error {
		mu.Lock()
		defer mu.Unlock()
		depths = append(depths, strings.Count(e.Path, "/"))
		return nil
	}))
	if len(depths) != 30 || !slices.IsSorted(depths) {
		t.Errorf("the depths of the entries were %v", depths)
	}
}

func TestARootThatIsALinkHasTheRulesOfItsTarget(t *testing.T) {
	top := t.TempDir()
	plant(t, top, "repo/.git/HEAD", "repo/.gitignore=/d/e/a", "repo/d/e/a", "repo/d/e/b")
	link := filepath.Join(top, "link")
	must(t, os.Symlink("repo/d", link))
	if got := list(t, link, walk.Options{Start: "e"}); !slices.Equal(got, []string{"e/b"}) {
		t.Errorf("got %q", got)
	}
}
