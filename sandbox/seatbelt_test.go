package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func profileOf(network bool, rules ...rule) string {
	args := seatbeltArguments(simplify(rules), network)
	return args[len(args)-2]
}

// wantInOrder checks that each clause comes after the one before, since the last match decides.
func wantInOrder(t *testing.T, profile string, clauses ...string) {
	t.Helper()
	rest := profile
	for _, clause := range clauses {
		var found bool
		if _, rest, found = strings.Cut(rest, clause); !found {
			t.Fatalf("%s is missing or too early in\n%s", clause, profile)
		}
	}
}

func TestSeatbeltPaths(t *testing.T) {
	const workspace = `/Users/ada/a "b") (allow default`
	rules := []rule{
		{path: workspace + "/.git", access: readOnly},
		{path: workspace, access: writable},
		{path: "/usr/local/go", access: readOnly},
		{path: "/Users/ada", access: hidden},
		{path: "/Users", access: hidden},
	}
	profile := profileOf(false, rules...)
	want := []string{"-DPATH0=/Users", "-DPATH1=" + workspace, "-DPATH2=" + workspace + "/.git", "-p", profile, "--"}
	if args := seatbeltArguments(simplify(rules), false); !slices.Equal(args, want) {
		t.Fatalf("got %q", args)
	}
	wantInOrder(t, profile, "(deny default)",
		`(deny file-read-data file-write* (subpath (param "PATH0")))`,
		`(deny network-outbound (remote unix-socket (subpath (param "PATH0"))))`,
		`(allow file-read-data file-write* (subpath (param "PATH1")))`,
		`(allow network-bind network-inbound (local unix-socket (subpath (param "PATH1"))))`,
		`(allow network-outbound (remote unix-socket (subpath (param "PATH1"))))`,
		`(deny file-write* (subpath (param "PATH2")))`)
	if strings.Contains(profile, "unix-socket)") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("it opens every socket, or is not balanced:\n%s", profile)
	}
}

func TestSeatbeltReachesOtherHostsOnlyWithNetwork(t *testing.T) {
	for _, network := range []bool{false, true} {
		profile := profileOf(network)
		wantInOrder(t, profile, `(allow network-bind (local ip "*:*"))`, `(allow network-outbound (remote ip "localhost:*"))`)
		if strings.Contains(profile, `(remote ip "*:*")`) != network || strings.Contains(profile, "mDNSResponder") != network {
			t.Errorf("network %v gave\n%s", network, profile)
		}
	}
}

func TestSeatbeltOpensOnlyWhatMktempMakes(t *testing.T) {
	const tmp = userFolders + "/ab/cd/T"
	profile := profileOf(false,
		rule{path: userFolders, access: hidden},
		rule{path: tmp, access: scratch},
		rule{path: tmp + "/tmp.project", access: writable},
		rule{path: tmp + "/tmp.project/.git", access: readOnly})
	wantInOrder(t, profile, `"PATH1"`, seatbeltMktemp, `"PATH3"`)
	if _, after, _ := strings.Cut(profile, `"PATH3"`); strings.Contains(after, seatbeltMktemp) {
		t.Error("it opens the .git of a workspace that mktemp made")
	}
	pattern := regexp.MustCompile(`file-write\* \(regex #"(\^/private[^"]+)"`).FindStringSubmatch(profile)[1]
	for name, want := range map[string]bool{"/tmp.aB3dE6gH9j": true, "/tmp.aB3dE6gH9j/a": true, "": false, "/xcrun_db": false, "/tmp.a-b": false, "/a/tmp.b": false} {
		if regexp.MustCompile(pattern).MatchString(tmp+name) != want {
			t.Errorf("writable %q is not %v", name, want)
		}
	}
}

func TestSeatbeltSuitsJavaAndTerminals(t *testing.T) {
	wantInOrder(t, profileOf(false), `(allow sysctl-write (sysctl-name "kern.grade_cputype"))`,
		`(deny file-read-data (regex #"^/dev/ttys`, `(extension "com.apple.sandbox.pty")`)
	env := withSeatbeltOptions([]string{"HOME=/a b", "TMPDIR=/first", "JAVA_TOOL_OPTIONS=-Xmx1g", "TMPDIR=/world"})
	const want = `JAVA_TOOL_OPTIONS=-Djava.io.tmpdir="/world" -Duser.home="/a b" -Djava.net.preferIPv4Stack=true -Xmx1g`
	if got := env[len(env)-1]; got != want {
		t.Errorf("got %s", got)
	}
}
