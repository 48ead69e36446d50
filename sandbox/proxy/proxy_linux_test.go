package proxy_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// newUser gives the test a home folder of its own, with no settings, and returns a project in it.
func newUser(t *testing.T) (project string) {
	realHome, _ := os.UserHomeDir()
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		if os.Getenv(name) == "" {
			t.Setenv(name, filepath.Join(realHome, folder))
		}
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for prefix := range strings.FieldsSeq("XDG_ CARGO_ PIP_ NPM_ npm_ MAVEN_ GRADLE_ GOP GOM GOC GOENV GOFLAGS GOSUMDB GONO") {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
				os.Unsetenv(name)
			}
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	outside(t, home, "mkdir project")
	return filepath.Join(home, "project")
}

func outside(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// A shell runs scripts in a world that has a proxy.
type shell struct {
	*proxy.Proxy
	t     *testing.T
	world *sandbox.World
}

func newShell(t *testing.T, project string, gate *proxy.Gate, report func(error)) shell {
	t.Helper()
	need.Program(t, "bwrap")
	box, err := sandbox.New(sandbox.Config{Workspace: project, Proxied: true})
	if err != nil {
		t.Fatal(err)
	}
	world := sandbox.NewWorld(box)
	t.Cleanup(world.Close)
	p, err := proxy.Start(world, gate, report)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return shell{p, t, world}
}

// run returns the output of a script, which must succeed.
func (sh shell) run(script string) string {
	sh.t.Helper()
	var out strings.Builder
	exit, err := sh.world.Run(sh.t.Context(), sandbox.Command{Args: []string{"sh", "-ec", script}, Env: sh.Env(), Stdout: &out, Stderr: &out})
	if err != nil || exit.Code != 0 {
		sh.t.Fatalf("%s: exit code %d, %v\n%s", script, exit.Code, err, &out)
	}
	return out.String()
}

func TestCommandsReachOnlyWhatIsAllowed(t *testing.T) {
	need.Program(t, "curl")
	echo := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, r.RequestURI, r.Header["X-Forwarded-For"])
	}
	world := newInternet(t, echo, map[string]string{"public.test": "192.0.2.1"})
	sh := newShell(t, newUser(t), world.gate("public.test", "gone.test"), func(err error) { world.note(err) })

	equal(t, sh.run("curl -s -H 'Host: other.test' 'http://public.test/a%2fb?c;d'"), "public.test/a%2fb?c;d[]")
	equal(t, sh.run("curl -s --proxytunnel http://public.test/"), "public.test/[]")
	world.took()

	equal(t, sh.run("curl -s -w '%{http_code}' http://other.test/"), "The sandbox's proxy: other.test:80 was refused: no\n403")
	equal(t, sh.run("curl -s -w '%{http_connect}' https://other.test/ || true"), "403")
	equal(t, world.took(), "ask other.test:80; other.test:80 was refused: no; ask other.test:443; other.test:443 was refused: no")

	equal(t, sh.run("curl -s -w '%{http_connect}' https://gone.test/ || true"), "502")
	equal(t, world.took(), "look up gone.test; gone.test:443 could not be reached: gone.test has no address")

	sh.run(`curl -s --request-target 'http://a%C2%9B2J%E2%80%AE.test/' http://public.test/`)
	equal(t, strings.Split(world.took(), ":")[0], `"a\u009b2J\u202e.test" is not a host`)
}

func TestTheLoopbackIsTheWorldsButForForwardedPorts(t *testing.T) {
	need.Program(t, "curl")
	world := newInternet(t, nil, nil)
	sh := newShell(t, newUser(t), world.gate("127.0.0.1:4873"), func(err error) { world.note(err) })
	const couldNotConnect = "7\n"
	equal(t, sh.run("curl -s "+world.server.URL+" || echo $?"), couldNotConnect)
	equal(t, sh.run("curl -s http://localhost:4873 || echo $?"), couldNotConnect)
	equal(t, world.took(), "")

	for _, host := range []proxy.Host{{Name: "127.0.0.1", Port: 4873}, {Name: "localhost", Port: 4873}, {Name: "127.0.0.1", Port: 4874}} {
		equal(t, sh.Forward(host), nil)
	}
	equal(t, sh.run("curl -s http://localhost:4873"), "hello from localhost:4873")
	equal(t, sh.run("curl -s -w '%{http_code}' http://localhost:4874"), "The sandbox's proxy: 127.0.0.1:4874 was refused: no\n403")
	equal(t, world.took(), "dial 127.0.0.1:4873; ask 127.0.0.1:4874; 127.0.0.1:4874 was refused: no")
}

func TestADecisionLearnsThatItsClientHasLeft(t *testing.T) {
	need.Program(t, "curl")
	project := newUser(t)
	left := make(chan struct{})
	gate := newInternet(t, nil, nil).gate()
	gate.Decide = func(ctx context.Context, _ proxy.Request) error {
		_ = os.WriteFile(filepath.Join(project, "asked"), nil, 0o600)
		<-ctx.Done()
		left <- struct{}{}
		return ctx.Err()
	}
	sh := newShell(t, project, gate, nil)
	for _, address := range []string{"http://a.test", "https://a.test"} {
		sh.run("curl -s " + address + " & until rm asked 2>/dev/null; do sleep 0.01; done; kill $!; wait")
		<-left
	}
}
