package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/process/processtest"
	"github.com/astralis-go/astralis/sandbox"
)

// With one of these variables set, the test binary is a helper program.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv("DIAL") != "":
		own, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		_, ownErr := net.Dial("tcp", own.Addr().String())
		own.Close()
		_, hostErr := net.Dial("tcp", os.Getenv("DIAL"))
		fmt.Print("own ", ownErr == nil, ", host ", hostErr == nil)
	case os.Getenv("SOCKETS") != "":
		own, err := net.Listen("unix", "own")
		if err != nil {
			panic(err)
		}
		defer own.Close()
		for path := range strings.SplitSeq("own:"+os.Getenv("SOCKETS"), ":") {
			_, streamErr := net.Dial("unix", path)
			_, packetErr := net.Dial("unixgram", path)
			if streamErr == nil || packetErr == nil {
				fmt.Print(filepath.Base(path), ";")
			}
		}
	case os.Getenv("PARENT_OF") != "":
		box, err := sandbox.New(sandbox.Config{Workspace: ".", ReadOnly: []string{os.Args[0]}})
		if err != nil {
			panic(err)
		}
		_, _ = box.Run(context.Background(), sandbox.Command{Args: []string{"sh", "-c", os.Getenv("PARENT_OF")}, Stdout: os.Stdout, Stderr: os.Stderr, Git: os.Getenv("WITH_GIT") != ""})
	default:
		m.Run()
	}
}

// newUser gives the test a home folder of its own, with a project in it.
func newUser(t testing.TB) (home, project string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range strings.Fields("XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME GOPATH GOMODCACHE GOENV GOCACHE") {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	outside(t, home, "mkdir project")
	return home, filepath.Join(home, "project")
}

func open(t testing.TB, config sandbox.Config) *sandbox.Sandbox {
	t.Helper()
	need.Program(t, "bwrap")
	box, err := sandbox.New(config)
	if err == nil {
		err = box.Check()
	}
	if err != nil {
		t.Fatal(err)
	}
	return box
}

func outside(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func try(t testing.TB, box *sandbox.Sandbox, script string) (string, sandbox.Exit) {
	t.Helper()
	var out strings.Builder
	exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &out})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), exit
}

func inside(t testing.TB, box *sandbox.Sandbox, script string) string {
	t.Helper()
	out, exit := try(t, box, script)
	if exit.Code != 0 || exit.Strays || exit.SetAside != nil {
		t.Fatalf("%s: %+v\n%s", script, exit, out)
	}
	return out
}

func refused(t *testing.T, box *sandbox.Sandbox, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if out, exit := try(t, box, script); exit.Code == 0 {
			t.Errorf("%s succeeded: %s", script, out)
		}
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

const commit = "git add -A; git -c user.name=T -c user.email=t@example.com commit -qm one; "

func TestOnlyTheWorkspaceIsWritable(t *testing.T) {
	home, project := newUser(t)
	other := t.TempDir()
	outside(t, home, "mkdir shown shared; echo hi >shown/a; ln -s ../shown project/link")
	box := open(t, sandbox.Config{Workspace: project, ReadOnly: []string{"~/shown", "~/absent"}, Writable: []string{home + "/shared"}})

	expect(t, inside(t, box, "echo a >made; echo b >../shared/b; echo c >/tmp/c; pwd; cat link/a"), project+"\nhi\n")
	refused(t, box, "touch ../x", "touch link/x", "ln link/a hard", "touch "+other+"/x", "cat /tmp/c", "test -w /proc/sys/kernel/core_pattern")
	expect(t, outside(t, home, "cat project/made shared/b; ls -A project"), "a\nb\nlink\nmade\n")
}

func TestCredentialsStayOut(t *testing.T) {
	need.Program(t, "git")
	home, project := newUser(t)
	outside(t, home, `mkdir -p .ssh .cargo/bin .local/bin .local/share/keyrings .local/libexec .config/go bin
		for f in .ssh/id .npmrc .cargo/credentials.toml .local/share/keyrings/k; do echo dummy-secret >$f; done
		printf '[user]\r\n name = Ada\r\n[http]\n extraheader = dummy-secret\n[url "https://dummy-secret@h.test"]\n insteadOf = x\n' >.gitconfig
		printf '[registries.a]\ntoken = "dummy-secret"\nindex = "https://u:dummy-secret@h.test"\n' >.cargo/config.toml
		printf 'GOPROXY=https://u:dummy-secret@h.test\nGOTOOLCHAIN=local\n' >.config/go/env
		ln -s ../.ssh project/bin`)
	t.Setenv("PATH", strings.ReplaceAll("~:~/bin:~/.cargo/bin:~/.local/bin:~/project/bin:", "~", home)+os.Getenv("PATH"))
	t.Setenv("SERVICE_API_KEY", "dummy-secret")
	t.Setenv("GOPROXY", "")
	t.Setenv("WANTED", "copied")

	for _, network := range []bool{false, true} {
		box := open(t, sandbox.Config{Workspace: project, Network: network, EnvAllow: []string{"WANTED"}, Env: map[string]string{"SET": "set"}})
		if out := inside(t, box, "env; grep -Rs dummy "+home+" || true"); strings.Contains(out, "dummy-secret") {
			t.Errorf("a credential is visible:\n%s", out)
		}
		expect(t, inside(t, box, "echo $WANTED $SET; git config user.name"), "copied set\nAda\n")
	}
}

func TestNetwork(t *testing.T) {
	_, project := newUser(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for network, want := range map[bool]string{false: "own true, host false", true: "own true, host true"} {
		box := open(t, sandbox.Config{Workspace: project, Network: network, ReadOnly: []string{os.Args[0]}})
		expect(t, inside(t, box, "DIAL="+server.Addr().String()+" "+os.Args[0]), want)
	}
}

// listen makes a socket, and returns its path.
func listen(t *testing.T, path string) string {
	t.Helper()
	server, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return path
}

// A folder on PATH stands for those that are in sight without anyone having asked, such as /opt.
func TestHostSockets(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir -p bin/locked shown shared; ln -s bin link")
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	if os.Geteuid() == 0 {
		listen(t, home+"/bin/locked/s")
		outside(t, home, "chmod 700 bin/locked; chown 1:1 bin/locked")
	}
	packets, err := net.ListenPacket("unixgram", home+"/bin/packets")
	if err != nil {
		t.Fatal(err)
	}
	defer packets.Close()
	listen(t, home+"/link/linked")
	outside(t, home, "rm "+listen(t, home+"/bin/gone"))
	paths := []string{home + "/bin/packets", home + "/bin/linked", home + "/bin/locked/s"}
	for _, name := range []string{"bin/a daemon", "bin/named", "shown/read", "shared/written", "project/local"} {
		paths = append(paths, listen(t, filepath.Join(home, name)))
	}
	for _, network := range []bool{false, true} {
		box := open(t, sandbox.Config{Workspace: project, Network: network, ReadOnly: []string{os.Args[0], "~/shown", "~/bin/named"}, Writable: []string{"~/shared"}})
		paths = append(paths, listen(t, fmt.Sprint(home, "/bin/late-", network)))
		expect(t, inside(t, box, "SOCKETS='"+strings.Join(paths, ":")+"' "+os.Args[0]), "own;named;read;written;local;")
	}
}

func TestSocketThatGoesAsACommandStarts(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, `mkdir bin; printf '#!/bin/sh\nrm -f %s/bin/brief\nexec bwrap "$@"\n' "$PWD" >late; chmod +x late`)
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	box := open(t, sandbox.Config{Workspace: project, BwrapPath: home + "/late"})
	listen(t, home+"/bin/lasting")
	listen(t, home+"/bin/brief")
	refused(t, box, "test ! -e /proc/self/fd/3; test ! -S "+home+"/bin/lasting; echo once >>log; exit 1")
	expect(t, outside(t, project, "cat log"), "once\n")
}

func TestMoreSocketsThanCanBeMountedOver(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir -p bin/pool; echo seen >bin/file")
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	paths := listen(t, home+"/bin/alone") + ":" + home + "/bin/pool/0"
	for i := range 3100 {
		listen(t, fmt.Sprint(home, "/bin/pool/", i))
	}
	box := open(t, sandbox.Config{Workspace: project, ReadOnly: []string{os.Args[0]}})
	expect(t, inside(t, box, "cat "+home+"/bin/file; SOCKETS="+paths+" "+os.Args[0]), "seen\nown;")
}

func TestSocketMountedIntoOurContainer(t *testing.T) {
	need.Program(t, "bwrap")
	home, project := newUser(t)
	outside(t, home, "mkdir bin")
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	mounted := home + "/bin/an agent"
	contained := fmt.Sprintf("bwrap --dev-bind / / --unshare-net --bind %s '%s' env ", listen(t, home+"/agent"), mounted)
	dial := fmt.Sprintf("SOCKETS='%s' %s", mounted, os.Args[0])
	expect(t, outside(t, project, contained+dial), "own;an agent;")
	expect(t, outside(t, project, contained+`PARENT_OF="`+dial+`" `+os.Args[0]), "own;")
}

func TestProtectedNamesAreReadOnly(t *testing.T) {
	_, project := newUser(t)
	outside(t, project, "mkdir -p .git/hooks .astralis; echo {} >astralis.config.json")
	box := open(t, sandbox.Config{Workspace: project})
	refused(t, box, "touch .git/hooks/pre-commit", "mv .git g", "touch .astralis/x", "rmdir .astralis",
		"echo >astralis.config.json", "rm astralis.config.json", "ln astralis.config.json alias")

	inside(t, open(t, sandbox.Config{Workspace: project, Writable: []string{project + "/.git"}}), "touch .git/index")
}

func TestNewProtectedNamesAreSetAside(t *testing.T) {
	_, project := newUser(t)
	box := open(t, sandbox.Config{Workspace: project})
	expect(t, inside(t, box, "ls -A"), "")

	_, exit := try(t, box, "mkdir .git; ln -s nowhere .astralis; echo kept >astralis.config.json")
	if len(exit.SetAside) != 3 {
		t.Fatalf("got %+v", exit)
	}
	expect(t, outside(t, project, "LC_ALL=C ls -A"), strings.Join(slices.Sorted(slices.Values(exit.SetAside)), "\n")+"\n")
	expect(t, outside(t, project, "cat "+exit.SetAside[2]), "kept\n")
}

func TestProtectedNamesAreSetAsideIfWeAreKilled(t *testing.T) {
	need.Program(t, "bwrap")
	home, _ := newUser(t)
	project := filepath.Join(home, "it's\na $project")
	if err := os.Mkdir(project, 0o700); err != nil {
		t.Fatal(err)
	}
	outside(t, project, "ln -s real.json astralis.config.json")
	parent := exec.Command(os.Args[0])
	parent.Dir, parent.Env = project, append(os.Environ(), "PARENT_OF=mkdir .git; rm astralis.config.json; : >astralis.config.json; : >ready; sleep 600")
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	await := func(test string) {
		outside(t, project, "i=0; until "+test+"; do [ $((i += 1)) -lt 3000 ]; sleep 0.02; done")
	}
	await("[ -e ready ]")
	_, _ = parent.Process.Kill(), parent.Wait()
	await("[ -L astralis.config.json ]")
	expect(t, outside(t, project, "LC_ALL=C ls -A | tr -d 0-9; readlink astralis.config.json"),
		".git.set-aside-\nastralis.config.json\nastralis.config.json.set-aside-\nready\nreal.json\n")
}

func TestNestedRepositories(t *testing.T) {
	_, project := newUser(t)
	outside(t, project, `mkdir -p .git lib/a/.git/hooks module clones/b/.git build/deps/c/.git; echo gitdir: ../.git/modules/m >module/.git
		printf 'clones\nbuild\n' >.gitignore`)
	box := open(t, sandbox.Config{Workspace: project})
	refused(t, box, "touch lib/a/.git/hooks/pre-commit", "rm -r clones/b", "echo >module/.git")
	inside(t, box, "touch lib/a/file; rm -r build")

	// What a command has made, another may remove. What the user has made since, it may not.
	inside(t, box, "mkdir -p new/.git")
	outside(t, project, "sleep 0.05; mkdir -p lib/later/.git; sleep 1")
	refused(t, box, "touch lib/later/.git/config")
	inside(t, box, "rm -r new")

	if _, exit := try(t, box, "mv lib moved; mkdir -p lib/a/.git"); len(exit.SetAside) != 1 || !strings.HasPrefix(exit.SetAside[0], "lib/a/.git.set-aside-") {
		t.Errorf("got %+v", exit)
	}
	refused(t, box, "touch moved/a/.git/config")
}

func TestOurOwnFoldersInsideTheWorkspace(t *testing.T) {
	home, project := newUser(t)
	t.Setenv("XDG_STATE_HOME", project+"/state")
	t.Setenv("XDG_CACHE_HOME", project+"/cache")
	outside(t, home, "mkdir -p .config/astralis project/dots; echo {} >project/dots/s.json; ln -s ../../project/dots/s.json .config/astralis/settings.json")
	box := open(t, sandbox.Config{Workspace: project})
	outside(t, project, "touch state/astralis/journal")
	refused(t, box, "cat state/astralis/journal", "touch state/astralis/trust", "mv state other", "touch cache/astralis/build", "echo >dots/s.json", "mv dots d")
	inside(t, box, "touch state/other dots/other ~/private")

	t.Setenv("XDG_CONFIG_HOME", project+"/config")
	refused(t, open(t, sandbox.Config{Workspace: project}), "mkdir -p config/astralis; touch config/astralis/settings.json")
	if _, err := sandbox.New(sandbox.Config{Workspace: project + "/config/astralis"}); err == nil {
		t.Error("the settings' folder was accepted as a workspace")
	}
}

func TestProtectedSymlinks(t *testing.T) {
	_, project := newUser(t)
	outside(t, project, "mkdir ../private; touch ../private/key; ln -s ../private .astralis; echo {} >real.json; ln -s real.json astralis.config.json")
	outside(t, project, "mkdir .git hooks; ln -s ../hooks .git/hooks")
	box := open(t, sandbox.Config{Workspace: project})
	refused(t, box, "echo >astralis.config.json", "cat .astralis/key", "touch hooks/pre-commit")
	try(t, box, "rm astralis.config.json; echo changed >astralis.config.json")
	expect(t, outside(t, project, "readlink astralis.config.json; cat astralis.config.json"), "real.json\n{}\n")
}

func TestGit(t *testing.T) {
	need.Program(t, "git")
	home, project := newUser(t)
	outside(t, project, "git init -q; mkdir sub; echo 1 >top; echo 1 >sub/a; "+commit+"git worktree add -q ../linked")

	for _, dir := range []string{"project", "project/sub", "linked", "linked/sub"} {
		box := open(t, sandbox.Config{Workspace: filepath.Join(home, dir)})
		got := inside(t, box, "echo 2 >>$(find . -name a -type f); git status --porcelain; git diff --name-only; git log --format=%s")
		expect(t, got, " M sub/a\nsub/a\none\n")
		refused(t, box, "git add -A")
	}
	inside(t, open(t, sandbox.Config{Workspace: home + "/linked", Writable: []string{project + "/.git"}}), "git add -A")

	// A downloaded folder cannot claim to be a worktree, and so see the history.
	outside(t, home, "mkdir copy; cp linked/.git copy")
	refused(t, open(t, sandbox.Config{Workspace: home + "/copy"}), "git log")
}

func TestProgramsBehindPath(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, `mkdir -p envs/one/bin envs/one/lib envs/two/bin envs/two/lib .local/bin
		for e in one two; do
			touch envs/$e/pyvenv.cfg; echo $e >envs/$e/lib/data
			printf '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n' >envs/$e/bin/$e; chmod +x envs/$e/bin/$e
		done
		ln -s one envs/current; ln -s ../../envs/two/bin/two .local/bin/two`)
	t.Setenv("PATH", home+"/envs/current/bin:"+home+"/.local/bin:"+os.Getenv("PATH"))
	box := open(t, sandbox.Config{Workspace: project})
	expect(t, inside(t, box, "one; two"), "one\ntwo\n")
	refused(t, box, "touch ../envs/one/bin/x")
}

func TestHomeIsPrivateAndLasts(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir other; echo mine >victim")
	first := inside(t, open(t, sandbox.Config{Workspace: project}),
		"echo warm >~/cache; rm -r ~/.cargo ~/.gitconfig; ln -s "+home+" ~/.cargo; ln -s "+home+"/victim ~/.gitconfig; printf %s ~")
	refused(t, open(t, sandbox.Config{Workspace: home + "/other"}), "cat ~/cache", "ls "+first)

	box := open(t, sandbox.Config{Workspace: project})
	expect(t, outside(t, home, "ls; cat victim"), "other\nproject\nvictim\nmine\n")
	inside(t, box, "echo warm >~/cache")
	expect(t, inside(t, open(t, sandbox.Config{Workspace: project}), "cat ~/cache"), "warm\n")

	outside(t, home, "rmdir project; mkdir third")
	open(t, sandbox.Config{Workspace: home + "/third"})
	if _, err := os.Stat(first); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the home of a deleted workspace is still there: %v", err)
	}
}

func TestNothingIsLeftRunning(t *testing.T) {
	const family = "sleep 60 & setsid env -i sleep 60 >/dev/null 2>&1 & "
	t.Run("after the command", func(t *testing.T) {
		_, project := newUser(t)
		tether := processtest.NewTether(t, project)
		if out, exit := try(t, open(t, sandbox.Config{Workspace: project}), tether.Hold()+family+"echo ok"); out != "ok\n" || !exit.Strays {
			t.Errorf("got %q, %+v", out, exit)
		}
		tether.AwaitGone()
	})
	t.Run("after we are killed", func(t *testing.T) {
		need.Program(t, "bwrap")
		_, project := newUser(t)
		tether := processtest.NewTether(t, project)
		parent := exec.Command(os.Args[0])
		parent.Dir = project
		parent.Env = append(os.Environ(), "PARENT_OF="+tether.Hold()+family+processtest.Ready+"wait")
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		tether.AwaitReady()
		_, _ = parent.Process.Kill(), parent.Wait()
		tether.AwaitGone()
	})
}

func TestUnavailable(t *testing.T) {
	for message, fix := range map[string]string{
		"": "apt install bubblewrap",
		"bwrap: No permissions to create new namespace": "unprivileged_userns_clone",
		"bwrap: setting up uid map: Permission denied":  "AppArmor",
		"bwrap: Unknown option --disable-userns":        "0.8 or later",
	} {
		t.Run(fix, func(t *testing.T) {
			home, project := newUser(t)
			// The one in the workspace would run the command unconfined.
			outside(t, home, "mkdir bin; printf '#!/bin/sh\\n: >ran\\n' >project/bwrap; chmod +x project/bwrap")
			if message != "" {
				outside(t, home, "printf '#!/bin/sh\\necho "+message+" >&2; exit 1\\n' >bin/bwrap; chmod +x bin/bwrap")
			}
			t.Setenv("PATH", project+":"+home+"/bin")
			box, err := sandbox.New(sandbox.Config{Workspace: project})
			if err != nil {
				t.Fatal(err)
			}
			_, err = box.Run(t.Context(), sandbox.Command{Args: []string{"/bin/sh", "-c", ": >ran"}})
			unavailable, ok := errors.AsType[*sandbox.UnavailableError](err)
			if !ok || !strings.Contains(unavailable.Cause, message) || !strings.Contains(unavailable.Fix, fix) || !errors.Is(box.Check(), err) {
				t.Errorf("got %v", err)
			}
			if _, err := os.Stat(project + "/ran"); err == nil {
				t.Error("something ran")
			}
		})
	}
}

func TestBadConfig(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "ln -s .. project/up")
	for _, c := range []struct {
		config sandbox.Config
		want   string
	}{
		{sandbox.Config{}, "needs a workspace"},
		{sandbox.Config{Workspace: home + "/absent"}, "not an existing folder"},
		{sandbox.Config{Workspace: "/"}, "home folder"},
		{sandbox.Config{Workspace: project + "/up"}, "home folder"},
		{sandbox.Config{Workspace: "/var"}, "cannot be a sandbox's workspace"},
		{sandbox.Config{Workspace: "/usr/lib"}, "belongs to the system"},
		{sandbox.Config{Workspace: project, Writable: []string{"out"}}, "must be absolute"},
		{sandbox.Config{Workspace: project, EnvAllow: []string{"A=b"}}, "has no '='"},
	} {
		if _, err := sandbox.New(c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.want)
		}
	}
}
