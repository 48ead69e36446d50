package tool_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/process/processtest"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

type bashOutcome struct {
	tool.BashDetails
	text string
	live map[tool.Stream]string
	err  error
}

func callBash(ctx context.Context, bash tool.Tool, args tool.BashArgs, secrets ...string) bashOutcome {
	data, _ := jsonx.Marshal(args)
	o := bashOutcome{live: map[tool.Stream]string{}}
	var result tool.Result
	live := map[tool.Stream][]string{}
	result, o.err = bash.Run(ctx, tool.Call{Args: data, Secrets: secrets, Output: func(s tool.Stream, text string) { live[s] = append(live[s], text) }})
	for stream, chunks := range live {
		o.live[stream] = strings.Join(chunks, "")
	}
	o.text = result.Text
	_ = jsonx.Unmarshal(result.Details, &o.BashDetails) // there are none if the command did not run
	return o
}

func unboundBash(dir string, options tool.BashOptions) tool.Tool {
	return tool.AgentBash(dir, nil, tool.AgentBashOptions{BashOptions: options, Outside: func() bool { return true }})
}

func bashSandbox(t *testing.T) *sandbox.Sandbox {
	need.Program(t, "bwrap")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// inAndOutOfSandbox runs a test against both kinds of shell.
func inAndOutOfSandbox(t *testing.T, options tool.BashOptions, test func(t *testing.T, bash tool.Tool, dir string)) {
	t.Run("inside", func(t *testing.T) {
		box := bashSandbox(t)
		test(t, tool.Bash(box, options), box.Workspace())
	})
	t.Run("outside", func(t *testing.T) {
		dir := t.TempDir()
		test(t, unboundBash(dir, options), dir)
	})
}

func TestBashResults(t *testing.T) {
	inAndOutOfSandbox(t, tool.BashOptions{}, func(t *testing.T, bash tool.Tool, dir string) {
		for _, c := range []struct {
			command, text string
			code          int
		}{
			{"pwd", dir + "\n", 0},
			{"cat", "(no output)", 0},
			{"printf c; exit 3", "c\n[exit code 3]\n", 3},
			{`printf '\033[31mred\033[0m\n 10%%\r100%%\r\n'`, "red\n100%\n", 0},
			{`printf 'a\377b'`, "a\uFFFDb", 0},
			{"kill -9 $$", "[exit code 137]\n", 137},
		} {
			if o := callBash(t.Context(), bash, tool.BashArgs{Command: c.command}); o.err != nil || o.text != c.text || o.ExitCode != c.code {
				t.Errorf("%s: got %+v", c.command, o)
			}
		}
	})
}

func TestOnlyTheAgentsBashMergesItsStreams(t *testing.T) {
	box := bashSandbox(t)
	args := tool.BashArgs{Command: "echo a; echo b >&2; echo c"}
	if o := callBash(t.Context(), tool.AgentBash(box.Workspace(), box, tool.AgentBashOptions{}), args); o.text != "a\nb\nc\n" {
		t.Errorf("agent: got %+v", o)
	}
	o := callBash(t.Context(), tool.Bash(box, tool.BashOptions{}), args)
	if o.text != "a\nc\n[stderr]\nb\n" || o.StdoutBytes != 4 || o.StderrBytes != 2 || o.live[tool.Stderr] != "b\n" {
		t.Errorf("workflow: got %+v", o)
	}
}

func TestBashFitsTheRoomAndKeepsTheEnd(t *testing.T) {
	for _, room := range []int{1000, 5000} {
		call := tool.Call{Args: []byte(`{"command":"seq 9000; echo 2 failed >&2; exit 1"}`), MaxBytes: room}
		result, err := unboundBash(t.TempDir(), tool.BashOptions{}).Run(t.Context(), call)
		if text := result.Text; err != nil || len(text) > room || len(text) < room/2 || !strings.HasSuffix(text, "9000\n2 failed\n[exit code 1]\n") {
			t.Errorf("with room for %d, got %v and %d bytes: %s", room, err, len(text), text)
		}
	}
}

func TestBashReadsAHugeTimeoutAsMilliseconds(t *testing.T) {
	inAndOutOfSandbox(t, tool.BashOptions{}, func(t *testing.T, bash tool.Tool, _ string) {
		if o := callBash(t.Context(), bash, tool.BashArgs{Command: "true", Timeout: 120000}); !strings.Contains(o.text, "milliseconds, so this one was 120 s") {
			t.Errorf("got %+v", o)
		}
		if o := callBash(t.Context(), bash, tool.BashArgs{Command: "true", Timeout: 7200}); o.text != "(no output)" {
			t.Errorf("got %+v", o)
		}
	})
}

func TestBashRedactsASecretThatCodesHadSplit(t *testing.T) {
	o := callBash(t.Context(), unboundBash(t.TempDir(), tool.BashOptions{}), tool.BashArgs{
		Command: `printf 'QQQQ\033[1m-ZZZZ two-line\r\nsecret\n'`,
	}, "QQQQ-ZZZZ", "two-line\nsecret")
	if o.text != "[redacted secret] [redacted secret]\n" || strings.Contains(o.live[tool.Stdout], "Q") {
		t.Errorf("got %+v", o)
	}
}

func TestBashExplainsLocksAndUnlocksOnlyWhatIsNamed(t *testing.T) {
	box := bashSandbox(t)
	bash := tool.AgentBash(box.Workspace(), box, tool.AgentBashOptions{Prepare: func(_ context.Context, launch *tool.Launch) error {
		launch.Command.Locks = []sandbox.Lock{{Path: box.Workspace() + "/a/big", Reason: "it is large"}, {Path: box.Workspace() + "/b", Reason: "it is crowded"}}
		return nil
	}})
	callBash(t.Context(), bash, tool.BashArgs{Command: "mkdir -p a b/out; touch a/big b/x; ln -s b link"})
	for _, c := range []struct{ command, unlock, want string }{
		{"rm -r a; true", "", `"a/big" (it is large). They are read-only`},
		{"touch new; ln new a/new", "", "acts as a disk of its own"},
		{"rm b/x", "a", `"unlock":["b"]`},
		{"rm b/x", "link", `"unlock":["b"]`},
		{"touch b/out/y", "b/out", "(no output)"},
		{"rm -r a", "a", "(no output)"},
		{"rm -r b", ".", "(no output)"},
	} {
		o := callBash(t.Context(), bash, tool.BashArgs{Command: "export LC_ALL=C; " + c.command, Unlock: strings.Fields(c.unlock)})
		if !o.Sandboxed || !strings.Contains(o.text, c.want) || strings.Contains(o.text, "leaveSandbox") {
			t.Errorf("%s with %q unlocked: got %+v", c.command, c.unlock, o)
		}
	}

	policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{"make"}}}
	if err := policy.Check("bash", tool.BashArgs{Command: "make", Unlock: []string{"b"}}); err == nil || !strings.Contains(err.Error(), "undo won't cover") {
		t.Errorf("a listed command that unlocks: got %v", err)
	}
}

func TestBashShowsOutputWhileItRuns(t *testing.T) {
	dir := t.TempDir()
	var live []string
	_, err := unboundBash(dir, tool.BashOptions{Timeout: 30 * time.Second}).Run(t.Context(), tool.Call{
		Args: []byte(`{"command":"printf 'caf\\303'; until [ -e seen ]; do sleep 0.01; done; printf '\\251'"}`),
		Output: func(_ tool.Stream, text string) {
			live = append(live, text)
			_ = os.WriteFile(filepath.Join(dir, "seen"), nil, 0o600)
		},
	})
	if got := strings.Join(live, "|"); err != nil || got != "caf|é" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestBashKeepsBothEndsOfAFlood(t *testing.T) {
	const size = 200_000_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	o := callBash(t.Context(), unboundBash(t.TempDir(), tool.BashOptions{}), tool.BashArgs{
		Command: "echo first; yes € | tr -d '\\n' | head -c 300000; head -c 200000000 /dev/zero; yes € | tr -d '\\n' | head -c 300000; echo last; echo warning >&2",
	})
	runtime.ReadMemStats(&after)
	if !strings.HasPrefix(o.text, "first\n€") || !strings.HasSuffix(o.text, "€last\nwarning\n") ||
		!strings.Contains(o.text, "bytes left out") || strings.ContainsRune(o.text, utf8.RuneError) || len(o.text) > 31<<10 {
		t.Errorf("got %d bytes: %.100q", len(o.text), o.text)
	}
	if o.StdoutBytes != size+600019 || o.StdoutBytes-o.OmittedBytes > 30<<10 || len(o.live[tool.Stdout]) > 2<<20 {
		t.Errorf("got %+v and %d live bytes", o.BashDetails, len(o.live[tool.Stdout]))
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/4 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestBashEndsBackgroundProcesses(t *testing.T) {
	for _, command := range []string{"sleep 600 & echo ok", "setsid sleep 600 & echo ok"} {
		inAndOutOfSandbox(t, tool.BashOptions{}, func(t *testing.T, bash tool.Tool, dir string) {
			tether := processtest.NewTether(t, dir)
			o := callBash(t.Context(), bash, tool.BashArgs{Command: tether.Hold() + command})
			if o.err != nil || !o.KilledBackground || !strings.HasPrefix(o.text, "ok\n[Background processes were killed") {
				t.Errorf("%s: got %+v", command, o)
			}
			tether.AwaitGone()
		})
	}
}

func TestBashTimeoutAndCancel(t *testing.T) {
	inAndOutOfSandbox(t, tool.BashOptions{Timeout: time.Millisecond}, func(t *testing.T, bash tool.Tool, dir string) {
		o := callBash(t.Context(), bash, tool.BashArgs{Command: "sleep 600"})
		if !o.TimedOut || o.ExitCode != -1 || !strings.Contains(o.err.Error(), "after 1ms") {
			t.Errorf("got %+v", o)
		}

		tether := processtest.NewTether(t, dir)
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan bashOutcome)
		go func() {
			done <- callBash(ctx, bash, tool.BashArgs{Timeout: 1e18, Command: tether.Hold() + "echo partial; setsid sleep 600 & " + processtest.Ready + "wait"})
		}()
		tether.AwaitReady()
		cancel()
		if o := <-done; !errors.Is(o.err, context.Canceled) || o.TimedOut || !strings.HasPrefix(o.text, "partial\n") {
			t.Errorf("got %+v", o)
		}
		tether.AwaitGone()
	})
}

func TestBashLeavesNoPartOfASecret(t *testing.T) {
	bash := unboundBash(t.TempDir(), tool.BashOptions{})
	o := callBash(t.Context(), bash, tool.BashArgs{
		Command: `printf QQQQ-; sleep 0.05; printf 'ZZZZ\nQZQZ'; i=0; while [ $((i += 1)) -lt 9000 ]; do printf 'QQQQ-ZZZZ\nQZQZ.'; done`,
	}, "QQQQ-ZZZZ\nQZQZ")
	if o.OmittedBytes == 0 || !strings.Contains(o.text, "[redacted secret]") || strings.ContainsAny(o.text+o.live[tool.Stdout], "QZ") {
		t.Errorf("got %+v, %.200q", o.BashDetails, o.text)
	}
}

func TestBashAndTheSandbox(t *testing.T) {
	box := bashSandbox(t)
	if err := os.Mkdir(filepath.Join(box.Workspace(), ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	workflow, agent := tool.Bash(box, tool.BashOptions{}), tool.AgentBash(box.Workspace(), box, tool.AgentBashOptions{})
	write := tool.BashArgs{Command: "LC_ALL=C touch .git/index"}
	if o := callBash(t.Context(), workflow, write); o.ExitCode != 1 || !strings.Contains(o.text, "Writable") || strings.Contains(o.text, "leaveSandbox") {
		t.Errorf("workflow: got %+v", o)
	}
	if o := callBash(t.Context(), agent, write); !o.Sandboxed || !strings.Contains(o.text, "leaveSandbox") {
		t.Errorf("agent: got %+v", o)
	}
	if o := callBash(t.Context(), agent, tool.BashArgs{Command: "echo {} >astralis.config.json"}); !strings.Contains(o.text, "astralis.config.json.set-aside-") {
		t.Errorf("new config: got %+v", o)
	}
	if o := callBash(t.Context(), agent, tool.BashArgs{Command: "false"}); o.text != "[exit code 1]\n" {
		t.Errorf("plain failure: got %+v", o)
	}

	write.LeaveSandbox = "to commit"
	if _, ok := errors.AsType[*tool.ArgumentError](callBash(t.Context(), workflow, write).err); !ok {
		t.Error("a workflow's shell took leaveSandbox")
	}
	if o := callBash(t.Context(), agent, write); o.err != nil || o.ExitCode != 0 || o.Sandboxed {
		t.Errorf("leaving: got %+v", o)
	}
}

func TestBashWithoutASandbox(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := t.TempDir()
	broken, err := sandbox.New(sandbox.Config{Workspace: dir, BwrapPath: "/no/such/bwrap"})
	if err != nil {
		t.Fatal(err)
	}
	for _, box := range []*sandbox.Sandbox{nil, broken} {
		policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{"true"}}}
		if _, err := tool.NewSet(policy, tool.Bash(box, tool.BashOptions{})); err == nil || !strings.Contains(err.Error(), "sandbox") {
			t.Errorf("NewSet: got %v", err)
		}
		o := callBash(t.Context(), tool.AgentBash(dir, box, tool.AgentBashOptions{}), tool.BashArgs{Command: "touch ran"})
		if entries, _ := os.ReadDir(dir); len(entries) > 0 || o.err == nil || !strings.Contains(o.err.Error(), "leaveSandbox") {
			t.Errorf("got %+v, and files %v", o, entries)
		}
	}
}

func TestBashRefusesBadCommands(t *testing.T) {
	for want, args := range map[string]tool.BashArgs{
		"empty":    {Command: " \n"},
		"NUL":      {Command: "echo \x00"},
		"128 KiB":  {Command: strings.Repeat(":", 128<<10)},
		"positive": {Command: "true", Timeout: -1},
	} {
		if err := callBash(t.Context(), unboundBash(t.TempDir(), tool.BashOptions{}), args).err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAgentBashDefinitionIsSmallAndFixed(t *testing.T) {
	definition := func(bash tool.Tool) string {
		data, _ := jsonx.Marshal(map[string]any{"name": bash.Name, "description": bash.Description, "parameters": bash.Parameters})
		return string(data)
	}
	plain, unbound := definition(tool.AgentBash("/a", nil, tool.AgentBashOptions{})), definition(unboundBash("/b", tool.BashOptions{Timeout: time.Hour}))
	if plain != unbound || len(plain) > 750 || !strings.Contains(plain, `"required":["command"]`) {
		t.Errorf("%d bytes:\n%s\n%s", len(plain), plain, unbound)
	}
}

func TestBashLeavesNoPartOfASecretInAFlood(t *testing.T) {
	secret := strings.Repeat("QZ", 1500) + "Q."
	o := callBash(t.Context(), unboundBash(t.TempDir(), tool.BashOptions{}), tool.BashArgs{Command: "yes " + secret + " | head -n 1000"}, secret)
	if o.StdoutBytes != 3_003_000 || !strings.HasSuffix(o.text, "[redacted secret]\n") || strings.ContainsAny(o.text+o.live[tool.Stdout], "QZ") {
		t.Errorf("got %+v, %.200q", o.BashDetails, o.text)
	}
}

func BenchmarkBash(b *testing.B) {
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("bash", "-c", "true && echo ok").Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("tool", func(b *testing.B) {
		bash := unboundBash(b.TempDir(), tool.BashOptions{})
		for b.Loop() {
			if o := callBash(b.Context(), bash, tool.BashArgs{Command: "true && echo ok"}); o.text != "ok\n" {
				b.Fatal(o)
			}
		}
	})
}
