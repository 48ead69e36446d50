package tool_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

func TestBashBlamesTheSandboxOnlyWhenItIsTheCause(t *testing.T) {
	need.Program(t, "bwrap")
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, name := range []string{"app/.git/HEAD", "app/.astralis/a", "lib/go.mod", "notes.txt"} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("open /opt/x: read-only file system\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	box, err := sandbox.New(sandbox.Config{Workspace: home + "/app"})
	if err != nil {
		t.Fatal(err)
	}
	server, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	port := server.Addr().(*net.TCPAddr).Port

	readOnly := false
	var locks []sandbox.Lock
	bash := tool.AgentBash(box.Workspace(), box, tool.AgentBashOptions{Prepare: func(_ context.Context, launch *tool.Launch) error {
		launch.Command.ReadOnly = readOnly
		launch.Command.Locks = locks
		return nil
	}})
	notesOf := func(command string) (notes string) {
		for line := range strings.Lines(callBash(t.Context(), bash, tool.BashArgs{Command: "export LC_ALL=C && " + command}).text) {
			if strings.HasPrefix(line, "[") && !strings.HasPrefix(line, "[exit code") {
				notes += line
			}
		}
		return notes
	}
	for command, want := range map[string]string{
		"touch /opt/x":                  "does not let commands change /opt/x. Write in the workspace or /tmp",
		"/bin/mkdir /opt/x 2>&1 | tail": "does not let commands change /opt/x.",
		"touch ../lib/new":              "The user has ../lib, but",
		"echo x >.astralis/a":           "protects .astralis/a.",
		"cd ../lib":                     "The user has ../lib, but the sandbox hides it. The read tool can ask",
		"cat " + home + "/lib/go.mod":   "--add-dir",
		"printf 'ssh: Could not resolve %s\\n' host; false": "no direct network",
		"cat ~/notes.txt":                          "notes.txt, but the sandbox hides it",
		fmt.Sprint(": </dev/tcp/127.0.0.1/", port): fmt.Sprintf("has a server on port %d", port),

		"printf 'Not %s: /run/logo.png\\n' Found; false": "",
		"cat missing.txt":                             "",
		"cd ../nowhere":                               "",
		"cat ~/missing.txt /tmp/missing /opt/no":      "",
		"no-such-program":                             "",
		": </dev/tcp/127.0.0.1/1":                     "",
		"cat .git/HEAD":                               "",
		"grep -r 'read-only file system' .git | head": "",
		"printf 'FAIL: want %s, in a_test.go\\n' 'read-only file'\\ system; false": "",
		"chown 12345 . || ls /usr/lib /missing":                                    "",
	} {
		if got := notesOf(command); !strings.Contains(got, want) || (got == "") != (want == "") || strings.Count(got, "\n") > 1 {
			t.Errorf("%s: got the notes %q, want %q", command, got, want)
		}
	}

	// To name a locked file in a failure is a sign only where errors are in another language.
	locks = []sandbox.Lock{{Path: box.Workspace() + "/model.bin", Reason: "it is large"}}
	for language, blamed := range map[string]bool{"en_GB": false, "de": true} {
		t.Setenv("LANGUAGE", language)
		if got := notesOf("echo model.bin is damaged; false"); strings.Contains(got, "Locked") != blamed {
			t.Errorf("in %s: got the notes %q", language, got)
		}
	}

	readOnly = true
	for _, command := range []string{"touch x", "cd ../lib"} {
		if got := notesOf(command); got == "" || strings.Contains(got, "leaveSandbox") {
			t.Errorf("read-only, %s: got the notes %q", command, got)
		}
	}
}

func TestAJobIsToldOfABarrierAndItsOwnPortIsNone(t *testing.T) {
	forwarded, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer forwarded.Close()
	port := forwarded.Addr().(*net.TCPAddr).Port
	var listenOn func([]int)
	s := pretending(t, checkedSandbox(t), 0, func(ctx context.Context, launch *tool.Launch) error {
		if !launch.Args.Background {
			_, err := fmt.Fprintf(launch.Command.Stdout, "127.0.0.1:%d: Connection refused\n", port)
			return err
		}
		fmt.Fprintln(launch.Command.Stdout, "open /opt/x: read-only file system")
		listenOn = launch.Command.Listening
		listenOn([]int{port})
		return pause(ctx, time.Hour)
	})
	if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "serve", Background: true}); !strings.Contains(o.text, "does not let commands change /opt/x") {
		t.Errorf("the job: got %q", o.text)
	}
	if o := callBash(t.Context(), s.bash, tool.BashArgs{Command: "curl | tail"}); strings.Contains(o.text, "[") {
		t.Errorf("its client: got %q", o.text)
	}
	if o := s.job(t.Context(), `{"id":1}`); o.text != "[Job 1 is running.]\n" {
		t.Errorf("its ports were told again: got %q", o.text)
	}
	listenOn(nil)
	if o := s.job(t.Context(), `{"id":1}`); !strings.Contains(o.text, "It has stopped listening.") {
		t.Errorf("once its server has died: got %q", o.text)
	}
}
