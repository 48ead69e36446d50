package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/sandbox"
)

func openWorld(t testing.TB, config sandbox.Config) *sandbox.World {
	t.Helper()
	world := sandbox.NewWorld(open(t, config))
	t.Cleanup(world.Close)
	return world
}

// inWorld returns the output of a script.
func inWorld(t testing.TB, world *sandbox.World, command sandbox.Command, script string) string {
	t.Helper()
	var out strings.Builder
	command.Args = []string{"bash", "-c", script}
	command.Stdout, command.Stderr = &out, &out
	if _, err := world.Run(t.Context(), command); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTmpLastsAsLongAsItsWorld(t *testing.T) {
	_, project := newUser(t)
	world := openWorld(t, sandbox.Config{Workspace: project})
	inWorld(t, world, sandbox.Command{}, "echo one >/tmp/a; echo two >/var/tmp/a; mkdir -p /tmp/d/e; chmod 500 /tmp/d")
	if got := inWorld(t, world, sandbox.Command{}, "cat /tmp/a /var/tmp/a"); got != "one\ntwo\n" {
		t.Errorf("the next command read %q", got)
	}
	other := openWorld(t, sandbox.Config{Workspace: project})
	if got := inWorld(t, other, sandbox.Command{}, "cat /tmp/a 2>/dev/null"); got != "" {
		t.Errorf("another world read %q", got)
	}

	tmp, ok := world.Scratch("/tmp/a")
	if text, _ := os.ReadFile(filepath.Join(tmp.Path, "a")); !ok || tmp.Name != "/tmp" || string(text) != "one\n" {
		t.Errorf("we read %q in %+v", text, tmp)
	}
	for _, path := range []string{project, filepath.Dir(project), "/etc/passwd", "/tmpfile"} {
		if folder, ok := world.Scratch(path); ok {
			t.Errorf("%s is said to lie in %+v", path, folder)
		}
	}
	world.Close()
	if _, err := os.Stat(tmp.Path); err == nil {
		t.Error("the folder is still there")
	}
	if _, err := world.Run(t.Context(), sandbox.Command{Args: []string{"true"}}); err == nil {
		t.Error("a closed world ran a command")
	}
}

func TestACommandCannotMoveTheWayToTheWorkspace(t *testing.T) {
	newUser(t)
	top, err := os.MkdirTemp("/tmp", "world")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(top)
	outside(t, top, "mkdir -p a/project")
	world := openWorld(t, sandbox.Config{Workspace: top + "/a/project"})
	script := fmt.Sprintf("{ mv %[1]s /tmp/b && echo top; mv %[1]s/a %[1]s/b && echo inner; } 2>/dev/null; echo ok >kept; cat kept", top)
	if got := inWorld(t, world, sandbox.Command{}, script); got != "ok\n" {
		t.Errorf("got %q", got)
	}
}

func TestAbandonedTmpIsRemoved(t *testing.T) {
	home, project := newUser(t)
	inUse, err := openWorld(t, sandbox.Config{Workspace: project}).Tmp()
	if err != nil {
		t.Fatal(err)
	}
	spaces := filepath.Join(home, ".cache/astralis/scratch")
	outside(t, spaces, "mkdir -p abandoned/tmp; touch -d '1 hour ago' *")
	if _, err := sandbox.NewWorld(nil).Tmp(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(spaces, "abandoned")); err == nil {
		t.Error("an abandoned folder is still there")
	}
	if _, err := os.Stat(inUse.Path); err != nil {
		t.Errorf("one in use is gone: %v", err)
	}
}

func TestReadOnlyCommand(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir added named")
	world := openWorld(t, sandbox.Config{Workspace: project, Added: []string{home + "/added"}, Writable: []string{"~/named"}})
	const script = `for dir in . ../added ../named /tmp "$HOME"; do touch "$dir/x" 2>/dev/null && printf y || printf n; done`
	if got := inWorld(t, world, sandbox.Command{ReadOnly: true}, script); got != "nnnyy" {
		t.Errorf("a read-only command could write %s", got)
	}
	if got := inWorld(t, world, sandbox.Command{}, script); got != "yyyyy" {
		t.Errorf("the next could write %s", got)
	}
}

func TestWeCanServeAWorldsCommands(t *testing.T) {
	_, project := newUser(t)
	world := openWorld(t, sandbox.Config{Workspace: project})
	serve := func(config net.ListenConfig, text string) (port int) {
		listener, err := config.Listen(t.Context(), "tcp4", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				fmt.Fprint(conn, text)
				conn.Close()
			}
		}()
		return listener.Addr().(*net.TCPAddr).Port
	}
	inside := serve(net.ListenConfig{Control: world.Control}, "inside")
	host := serve(net.ListenConfig{}, "host")
	script := fmt.Sprintf("exec 2>/dev/null; cat </dev/tcp/127.0.0.1/%d; cat </dev/tcp/127.0.0.1/%d", inside, host)
	if got := inWorld(t, world, sandbox.Command{}, script); got != "inside" {
		t.Errorf("a command reached %q", got)
	}
}

func TestACommandCannotFillMemoryWithFiles(t *testing.T) {
	_, project := newUser(t)
	world := openWorld(t, sandbox.Config{Workspace: project})
	const script = `exec 2>/dev/null; touch /dev/x && echo dev; echo >/dev/null && touch /dev/shm/x && echo $(( $(stat -f -c '%b * %S' /dev/shm) >> 20 ))`
	if got := inWorld(t, world, sandbox.Command{}, script); got != "1024\n" {
		t.Errorf("got %q", got)
	}
}
