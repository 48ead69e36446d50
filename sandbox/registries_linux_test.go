package sandbox_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

func TestARegistrysAddressIsKeptWithoutItsSecrets(t *testing.T) {
	_, project := newUser(t)
	for given, want := range map[string]string{
		"https://me:sesame@a.test/x":                          "https://a.test/x",
		"https://me@corp.test:se@same@a.test:8443":            "https://a.test:8443",
		"https://me:se/same@a.test/x":                         "https://a.test/x",
		"https://a.test,https://sesame@b.test|direct":         "https://a.test,https://b.test|direct",
		"https://a.test/x?token=sesame,direct":                "https://a.test/x,direct",
		"https://a.test/Ab3dEf6hIj9kLm2n/team/":               "https://a.test/token-left-out/team/",
		"https://a.test/pat_Ab3dEf6hIj9kLm2n/team/":           "https://a.test/token-left-out/team/",
		"https://a.test/0A1B2C3D-0A1B-0A1B-0A1B-0A1B2C3D4E5F": "https://a.test/token-left-out",
		"https://a.test/maven2-third-party-releases":          "https://a.test/maven2-third-party-releases",
		"https://a.test:8443/feed@Local/@scope/":              "https://a.test:8443/feed@Local/@scope/",
		"https://mirror1234567890abc.test/thirdpartyreleases": "https://mirror1234567890abc.test/thirdpartyreleases",
	} {
		t.Setenv("GOPROXY", given)
		t.Setenv("PIP_INDEX_URL", given)
		expect(t, inside(t, open(t, sandbox.Config{Workspace: project, Proxied: true}), `echo "$GOPROXY" "$PIP_INDEX_URL"`), want+" "+want+"\n")
	}
}

func TestSettingsThatACommandCouldWriteShowNoFile(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "echo key >id; echo cafile=~/id >project/npmrc; ln -s project/npmrc .npmrc")
	refused(t, open(t, sandbox.Config{Workspace: project, Proxied: true}), "cat "+home+"/id")
}

func TestTheUsersProxyComesWithTheNetworkAndWithoutItsPassword(t *testing.T) {
	_, project := newUser(t)
	for _, name := range strings.Fields("http_proxy https_proxy no_proxy") {
		t.Setenv(name, "")
	}
	t.Setenv("HTTPS_PROXY", "http://me:se/s@me@proxy.test:3128")
	t.Setenv("HTTP_PROXY", "me:sesame@proxy.test:8080")
	t.Setenv("NO_PROXY", "localhost, .corp.test")
	const script = `echo "$HTTPS_PROXY|$HTTP_PROXY|$NO_PROXY"; echo $MAVEN_OPTS | tr ' ' '\n' | grep -v aether || true`
	expect(t, inside(t, open(t, sandbox.Config{Workspace: project}), script), "||\n\n")
	expect(t, inside(t, open(t, sandbox.Config{Workspace: project, Network: true, Env: map[string]string{"MAVEN_OPTS": "-Xmx1g"}}), script),
		`http://proxy.test:3128|proxy.test:8080|localhost, .corp.test
-Dhttp.proxyHost=proxy.test
-Dhttp.proxyPort=8080
-Dhttps.proxyHost=proxy.test
-Dhttps.proxyPort=3128
-Dhttp.nonProxyHosts=corp.test|*.corp.test
-Xmx1g
`)
}

func TestJavaHasThePrivateHome(t *testing.T) {
	need.Program(t, "java")
	_, project := newUser(t)
	for _, network := range []bool{false, true} {
		box := open(t, sandbox.Config{Workspace: project, Network: network})
		expect(t, inside(t, box, "java -XshowSettings:properties -version 2>&1 | sed -n 's/.*user.home = //p'"), inside(t, box, "echo ~"))
		refused(t, box, "echo >>/etc/passwd")
	}
}

func TestLinksLeftByACommandAreNotFollowedWhenPackagesAreBorrowed(t *testing.T) {
	home, project := newUser(t)
	config := sandbox.Config{Workspace: project, Proxied: true}
	outside(t, home, "mkdir -p victim go/pkg/mod/cache/download/a.test; ln -s nowhere victim/link; touch project/go.mod")
	inside(t, open(t, config), "cd ~/go/pkg/mod/cache; test -d download/a.test; rm -r download; ln -s "+home+"/victim download")
	inside(t, open(t, config), "true")
	if entries, _ := os.ReadDir(home + "/victim"); len(entries) != 1 || entries[0].Name() != "link" {
		t.Errorf("the folder outside has %v", entries)
	}
}

func TestGoModulesAreBorrowedOnlyForAProjectInGo(t *testing.T) {
	for script, want := range map[string]string{
		"touch package.json":          "",
		"touch go.mod":                "a.test\n",
		"touch ../go.mod":             "a.test\n",
		"mkdir api; touch api/go.mod": "a.test\n",
		"git init -q; mkdir -p a/b/c; touch a/b/c/go.mod; git add .": "a.test\n",
	} {
		home, project := newUser(t)
		outside(t, home, "mkdir -p go/pkg/mod/cache/download/a.test; cd project; "+script)
		box := open(t, sandbox.Config{Workspace: project, Proxied: true})
		expect(t, inside(t, box, "ls ~/go/pkg/mod/cache/download 2>/dev/null || true"), want)
	}
}

func TestPackagesAreBorrowedAgainOnlyAfterAChange(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir -p .nuget/packages/a/1 .nuget/packages/a/2; touch -d yesterday .nuget/packages/a")
	box := open(t, sandbox.Config{Workspace: project, Proxied: true})
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	box.BorrowPackages(interrupted)
	expect(t, inside(t, box, "cd ~/.nuget/packages/a; echo *; rm 1"), "1 2\n")
	box.BorrowPackages(t.Context())
	expect(t, inside(t, box, "cd ~/.nuget/packages/a; echo *"), "2\n")
	outside(t, home, "cd .nuget/packages/a; mv 2 3")
	box.BorrowPackages(t.Context())
	expect(t, inside(t, box, "cd ~/.nuget/packages/a; echo *"), "1 3\n")
}

func TestACommandThatIsGivenNoProxyIsOffline(t *testing.T) {
	_, project := newUser(t)
	box := open(t, sandbox.Config{Workspace: project, Proxied: true, Env: map[string]string{"PIP_RETRIES": "2"}})
	expect(t, inside(t, box, "echo $CARGO_NET_OFFLINE $npm_config_offline $PIP_RETRIES"), "true true 2\n")
}

func TestNoPasswordComesInASectionsNameOrWithTheChecksumDatabase(t *testing.T) {
	home, project := newUser(t)
	t.Setenv("GOSUMDB", "sum.test+key https://me:sesame@sum.test")
	outside(t, home, `mkdir .cargo; printf '%s\n' '[source."git+https://me:sesame@a.test/x"]' 'replace-with = "v"' >.cargo/config.toml`)
	expect(t, inside(t, open(t, sandbox.Config{Workspace: project, Proxied: true}), "echo $GOSUMDB; head -1 ~/.cargo/config.toml"),
		"sum.test+key https://sum.test\n[source.\"git+https://a.test/x\"]\n")
}

func TestASandboxThatCannotDownloadIsToldOfNoRegistryButCargos(t *testing.T) {
	home, project := newUser(t)
	for _, name := range strings.Fields("GOPROXY PIP_INDEX_URL npm_config_registry") {
		t.Setenv(name, "https://mirror.test")
	}
	outside(t, home, `mkdir .cargo .m2; printf '[source.m]\nregistry = "https://mirror.test"\n' >.cargo/config.toml
		echo registry=https://mirror.test >.npmrc; echo '<settings><mirrors><mirror><url>https://mirror.test</url></mirror></mirrors></settings>' >.m2/settings.xml`)
	config := sandbox.Config{Workspace: project, Env: map[string]string{"MAVEN_OPTS": "-Xmx1g"}}
	expect(t, inside(t, open(t, config), "cd; env | grep mirror.test || grep -rl mirror.test .; echo $MAVEN_OPTS; echo own >.npmrc"), "./.cargo/config.toml\n-Xmx1g\n")
	expect(t, inside(t, open(t, config), "cat ~/.npmrc"), "own\n")
}

func TestNoIndexOfPipsIsLost(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, `mkdir .pip; printf '%s\n' [global] 'index-url: https://a.test/?key=sesame' 'proxy: http://me:sesame@proxy.test' \
		extra-index-url= '  https://b.test/?key=sesame' '  https://c.test/' >.pip/pip.conf`)
	expect(t, inside(t, open(t, sandbox.Config{Workspace: project, Proxied: true}), "cat ~/.pip/pip.conf"),
		"[global]\nindex-url = https://a.test/\nextra-index-url = \n  https://b.test/\n  https://c.test/\n")
}
