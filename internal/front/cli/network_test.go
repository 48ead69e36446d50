package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

// A site is a server on the host's loopback, which counts its requests.
type site struct {
	host string
	hits atomic.Int32
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	s := new(site)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		if handler != nil {
			handler(w, r)
		}
		fmt.Fprint(w, "a page")
	}))
	t.Cleanup(server.Close)
	s.host = server.Listener.Addr().String()
	return s
}

// curl returns a command that asks the proxy for the site, as it would for one on the internet.
func (s *site) curl() string { return "curl -s --noproxy '' http://" + s.host }

// networkUser returns one whose model runs each command in turn.
func networkUser(t *testing.T, commands ...string) *user {
	t.Parallel()
	need.Program(t, "curl")
	var script string
	for _, command := range commands {
		script += fmt.Sprintf("call bash {\"command\":%q}\n", command)
	}
	u := newUser(t, script+"say done")
	box, err := sandbox.New(sandbox.Config{Workspace: u.Dir})
	if err != nil || box.Check() != nil {
		need.Missing(t, "there is no working sandbox")
	}
	return u
}

// ends returns all the output of a command that must end with the given status.
func (u *user) ends(status int, args ...string) string {
	u.Helper()
	cmd := u.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		u.Fatalf("astralis %q: %v\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

// has checks how often a text holds a part.
func (u *user) has(text string, times int, part string) {
	u.Helper()
	if got := strings.Count(text, part); got != times {
		u.Errorf("%q is there %d times, want %d:\n%s", part, got, times, text)
	}
}

// told returns the last request to the model.
func (u *user) told() string {
	requests := u.Model.Requests()
	return string(requests[len(requests)-1])
}

func TestWithNobodyToAskAHostIsRefusedUntilAFlagAllowsIt(t *testing.T) {
	s := newSite(t, nil)
	u := networkUser(t, s.curl()+" >/dev/null; "+s.curl()+" >/dev/null", "curl -s http://"+s.host+" >direct || true")

	u.has(u.ends(0, "run", "fetch it"), 1, "\n  a connection to "+s.host+" (--allow-host "+s.host+" would allow it)\n")
	u.has(u.told(), 1, "[Network: "+s.host+" was refused: it needs a yes, and there is nobody to ask.")
	u.has(u.told(), 1, "[Network:")
	if s.hits.Load() != 0 {
		t.Error("the site was reached")
	}
	u.run("replay", "last")

	u.has(u.ends(0, "run", "fetch it", "--allow-host", s.host), 0, "refused")
	u.has(u.told(), 0, "[Network:")
	if u.Read("direct") != "a page" || s.hits.Load() != 3 {
		t.Errorf("the site had %d requests", s.hits.Load())
	}
	u.has(u.ends(1, "run", "fetch it", "--allow-host", "https://a.test"), 1, "is not a host")
}

func TestAnAllowedNameDoesNotOpenItsPrivateAddress(t *testing.T) {
	s := newSite(t, nil)
	_, port, _ := strings.Cut(s.host, ":")
	u := networkUser(t, "curl -s --noproxy '' http://localhost:"+port+" >page")
	u.has(u.ends(0, "run", "fetch it", "--allow-host", "localhost"), 1, "--allow-host "+s.host+" would allow it")
	u.has(u.told(), 1, "localhost at the private address "+s.host+" was refused")
	u.has(u.ends(3, "run", "fetch it", "--allow-host", "localhost", "--park"), 1, "localhost at "+s.host+" (on this machine")
	u.run("approve", "last", "--allow-host", "localhost")
	u.has(u.Read("page"), 1, "a page")
}

func TestOnlyTheUsersOwnMirrorIsAskedAboutWithItsPrivateAddress(t *testing.T) {
	s := newSite(t, nil)
	name := strings.Replace(s.host, "127.0.0.1", "localhost", 1)
	u := networkUser(t, "curl -s --noproxy '' http://"+name+" >page")
	u.Write(".npmrc", "registry=http://"+name)
	u.has(u.ends(3, "run", "fetch it", "--park"), 1, "Let commands connect to "+name+"? ")

	u.Env = append(u.Env, "PIP_INDEX_URL=http://"+name+"/simple")
	u.has(u.ends(0, "run", "fetch it"), 1, "(--allow-host "+name+" --allow-host "+s.host+" would allow it)")
	u.has(u.ends(3, "run", "fetch it", "--park"), 1, "Let commands connect to localhost at "+s.host)
	u.run("approve", "last")
	u.has(u.Read("page"), 1, "a page")
}

func TestAParkedRunKeepsEachAnswerAboutAHost(t *testing.T) {
	no, yes, flagged := newSite(t, nil), newSite(t, nil), newSite(t, nil)
	// The second time, this comes to another host first.
	first := "if [ -e once ]; then " + yes.curl() + "; fi; touch once; " + no.curl() + "; " + yes.curl()
	u := networkUser(t, first, flagged.curl(), no.curl()+"; "+yes.curl()+" >page")

	u.has(u.ends(3, "run", "fetch them", "--park"), 1, "Let commands connect to "+no.host)
	u.has(u.ends(3, "resume", "last"), 1, "Let commands connect to "+no.host)
	u.has(u.ends(3, "reject", "last", "--note", "not that one"), 1, "Let commands connect to "+yes.host)
	u.has(u.ends(3, "approve", "last"), 1, "Let commands connect to "+flagged.host)
	u.run("resume", "last", "--allow-host", flagged.host)

	u.has(u.Read("page"), 1, "a page")
	u.has(u.told(), 2, "[Network: "+no.host+` was refused: the user said no, with the note \"not that one\"`)
	u.has(u.told(), 2, "has been run again from its start")
	u.run("replay", "last")
	if got := fmt.Sprint(no.hits.Load(), yes.hits.Load(), flagged.hits.Load()); got != "0 3 1" {
		t.Errorf("the sites had %s requests", got)
	}
}

func TestAlwaysKeepsAHostForTheProject(t *testing.T) {
	s := newSite(t, nil)
	u := networkUser(t, s.curl()+" >page")
	cmd := exec.Command("sh", "-c", "exec astralis run 'fetch it' 3<&0 >out 2>err </dev/null")
	cmd.Dir, cmd.Env = u.Dir, u.Env
	terminal := u.onTerminal(cmd)
	terminal.expect("Let commands connect to " + s.host)
	terminal.expect("Type yes")
	terminal.enter("always\n")
	terminal.exits(0)
	u.has(u.Read("page"), 1, "a page")

	u.has(u.ends(0, "run", "fetch it"), 0, "refused")
	u.Dir = t.TempDir()
	u.has(u.ends(0, "run", "fetch it"), 1, "--allow-host "+s.host+" would allow it")
}

func TestNpmInstallFromTheUsersLocalRegistryCostsOneQuestion(t *testing.T) {
	need.Program(t, "npm")
	files := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(files)))
	t.Cleanup(server.Close)
	u := networkUser(t, "npm install dep", "node -p 'require(\"dep\")' >answer")
	setUp := exec.Command("sh", "-ec", `mkdir package; echo '{"name":"dep","version":"1.0.0"}' >package/package.json
		echo 'module.exports = 42' >package/index.js; tar czf dep.tgz package; echo registry=$0 >~/.npmrc; echo {} >"$1/package.json"
		echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"version":"1.0.0","dist":{"tarball":"'$0'/dep.tgz"}}}}' >dep`, server.URL, u.Dir)
	setUp.Dir, setUp.Env = files, u.Env
	u.check(setUp.Run())

	u.has(u.ends(3, "run", "add dep", "--park"), 1, "npm install dep\n  answer with")
	u.run("approve", "last")
	u.has(u.Read("answer"), 1, "42")
}

func TestWithTheHostsNetworkTheUsersProxyGetsItsPasswordAndCommandsDoNot(t *testing.T) {
	upstream := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, " ", r.Header.Get("Proxy-Authorization") == "Basic bWU6c2VzYW1l", " ")
	})
	// This address of the same server is not on the loopback, for which no proxy is used.
	host := strings.Replace(upstream.host, "127.0.0.1", "0.0.0.0", 1)
	u := networkUser(t, "env >env; curl -s --noproxy '' http://"+host+" >page")
	u.Env = append(u.Env, "http_proxy=http://me:sesame@"+upstream.host)
	for _, shared := range []string{"false", "true"} {
		u.run("settings", "set", "sandbox.network", shared)
		u.run("run", "fetch it", "--allow-host", host)
		u.has(u.Read("page"), 1, host+" true a page")
		u.has(u.Read("env"), 0, "sesame")
		u.check(os.Remove(filepath.Join(u.Dir, "page")))
	}
}
