package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// fetchUser returns one whose model fetches each address in turn.
func fetchUser(t *testing.T, addresses ...string) *user {
	t.Parallel()
	var script string
	for _, address := range addresses {
		script += fmt.Sprintf("call fetch {\"url\":%q}\n", address)
	}
	return newUser(t, script+"say done")
}

func TestFetchNeedsAYesForEachHostOnItsWay(t *testing.T) {
	last := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Tides</h1><script>track()</script>") })
	first := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+last.host, http.StatusFound)
	})
	u := fetchUser(t, "http://"+first.host+"/tides")
	hits := func(want string) {
		t.Helper()
		u.has(fmt.Sprint(first.hits.Swap(0), last.hits.Swap(0)), 1, want)
	}

	for _, mode := range []string{"read-only", "unbound"} {
		u.has(u.ends(0, "run", "read it", "--mode", mode), 1, "(--allow-host "+first.host+" would allow it)")
		hits("0 0")
	}
	u.has(u.ends(0, "run", "read it", "--allow-host", first.host), 1, "(--allow-host "+last.host+" would allow it)")
	u.has(u.told(), 1, last.host+" was refused")
	hits("1 0")

	u.has(u.ends(3, "run", "read it", "--park"), 1, "Let fetch and commands connect to "+first.host)
	u.has(u.ends(3, "approve", "last"), 1, "Let fetch and commands connect to "+last.host)
	u.run("approve", "last")
	u.has(u.told(), 1, `# Tides\n\na page`)
	hits("2 1")
	u.run("replay", "last")
	hits("0 0")
}

func TestFetchGivesALongPageInParts(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("a line\n", 100_000)) })
	u := fetchUser(t, "http://"+s.host)
	u.run("run", "read it", "--allow-host", s.host)
	u.has(u.told(), 1, "of 700006. Go on with offset=")
	if size := len(u.told()); size > 50_000 {
		t.Errorf("the request has %d bytes", size)
	}
}

func TestFetchSendsNoSecret(t *testing.T) {
	const secret = "kq83hd02mx71zp55"
	s := newSite(t, nil)
	u := fetchUser(t, "http://"+s.host+"/?key="+secret, "http://"+s.host+"/?key=%6b"+secret[1:])
	u.Write(".env", "API_TOKEN="+secret)
	u.run("run", "read it", "--allow-host", s.host)
	if s.hits.Load() != 0 {
		t.Errorf("the site was reached:\n%s", u.told())
	}
}

func TestAHookReachesOnlyTheHostsThatAreAllowed(t *testing.T) {
	allowed, other := newSite(t, nil), newSite(t, nil)
	u := networkUser(t)
	u.run("settings", "add", "hooks.end-of-turn", allowed.curl()+" >page; "+other.curl())
	u.run("run", "finish", "--allow-host", allowed.host, "--park")
	u.has(u.Read("page"), 1, "a page")
	if other.hits.Load() != 0 {
		t.Error("the other site was reached")
	}
}
