package secrets_test

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/watch"
)

func TestALargeTreeIsKeptUpWithByNotifications(t *testing.T) {
	files := map[string]string{"a/b/c/main.go": ""}
	for i := range 600 {
		files[fmt.Sprintf("many/%d/main.go", i)] = ""
	}
	dir := plant(t, t.TempDir(), files)
	var watcher watch.Watcher
	defer watcher.Close()
	f := secrets.Find(dir, nil, &watcher)
	defer f.Close()
	if err := f.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	for i, script := range []string{
		"echo $0 >a/b/c/.env",
		"echo $0 >a/b/c/.env",
		"mkdir -p many/599/new/deep; echo $0 >many/599/new/deep/.env",
		"mv a moved; mkdir -p a/b/c; echo $0 >a/b/c/.env.local",
		"echo $0 >a/b/c/.envrc",
		"echo $0 >moved/b/c/.envrc",
		"rm -r a; mkdir -p a/b/c; echo $0 >a/b/c/new.env",
	} {
		time.Sleep(2 * posix.ClockTick) // the folders are then old enough to be judged by their stamps
		f.Refresh()
		value := fmt.Sprintf("value-%03d", i)
		command := exec.Command("sh", "-ec", script, "KEY="+value)
		command.Dir = dir
		if err := command.Run(); err != nil {
			t.Fatal(err)
		}
		f.Refresh()
		if !slices.Contains(f.Values(), value) {
			t.Errorf("nothing was found after %s", script)
		}
	}
}
