package proxy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

const zipFunction = `zip() { python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z: [z.write(name) for name in sys.argv[2:]]' "$@"; }; `

// newRegistry runs a script in a new folder, and serves that as https://registry.test. Its
// certificate is in the user's ~/ca.pem. For scripts, $FILES is the folder and $LOCAL
// a plain address of it on the host's loopback.
func newRegistry(t *testing.T, script string) *internet {
	files := t.TempDir()
	handler := http.FileServer(http.Dir(files))
	local := httptest.NewServer(handler)
	t.Cleanup(local.Close)
	t.Setenv("FILES", files)
	t.Setenv("LOCAL", local.URL)

	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{newCertificate(t)}}
	server.StartTLS()
	t.Cleanup(server.Close)
	outside(t, files, zipFunction+script)
	return &internet{server: server, names: map[string]string{"registry.test": "192.0.2.1"}}
}

func newCertificate(t *testing.T) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "registry.test"}, DNSNames: []string{"registry.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Getenv("HOME"), "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// The user's settings have the password "sesame" in every place where one can be.
func (sh shell) knowsNoPassword() {
	sh.t.Helper()
	equal(sh.t, sh.run("env | grep sesame || grep -rs sesame ~ "+os.Getenv("HOME")+" || true"), "")
}

func wasNotUsed(t *testing.T, registry *internet) {
	t.Helper()
	equal(t, registry.took(), "")
}

func wasUsedUnasked(t *testing.T, registry *internet) {
	t.Helper()
	if log := registry.took(); strings.Contains(log, "ask") || !strings.Contains(log, "dial 192.0.2.1:443") {
		t.Errorf("the gate did this: %s", log)
	}
}

func TestNpm(t *testing.T) {
	need.Program(t, "npm")
	project := newUser(t)
	registry := newRegistry(t, `mkdir package; echo '{"name":"dep","version":"1.0.0"}' >package/package.json
		echo 'module.exports = 42' >package/index.js; tar czf dep.tgz package
		echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"dep","version":"1.0.0","dist":{"tarball":"https://registry.test/dep.tgz"}}}}' >dep`)
	outside(t, project, `echo '{"scripts":{"test":"node -p \"require(process.argv[1])\" dep"}}' >package.json
		printf '%s\n' 'registry=https://me:sesame@registry.test/ ; sesame' 'cafile=~/ca.pem' '//registry.test/:_authToken=sesame' _auth=sesame >~/.npmrc`)

	sh := newShell(t, project, registry.gate("registry.test"), nil)
	sh.knowsNoPassword()
	sh.run("npm install dep")
	wasUsedUnasked(t, registry)
	equal(t, sh.run("npm install >/dev/null; npm test --silent"), "42\n")
	wasNotUsed(t, registry)
}

func TestPip(t *testing.T) {
	need.Program(t, "pip")
	project := newUser(t)
	registry := newRegistry(t, `mkdir -p simple/dep dep-1.0.dist-info; echo 'N = 42' >dep.py; cd dep-1.0.dist-info; touch RECORD
		printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n' >METADATA; printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >WHEEL
		cd ..; zip simple/dep/dep-1.0-py3-none-any.whl dep.py dep-1.0.dist-info/*`)
	for _, name := range []string{"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		t.Setenv(name, "")
	}
	outside(t, project, `mkdir -p ~/.config/pip; printf '%s\n' [global] 'index-url = https://me:sesame@registry.test/empty' "cert = $HOME/ca.pem" \
		'extra-index-url =' '  https://sesame@registry.test/simple' 'proxy = http://me:sesame@proxy.test' >~/.config/pip/pip.conf`)

	sh := newShell(t, project, registry.gate("registry.test"), nil)
	sh.knowsNoPassword()
	equal(t, sh.run("pip install --target lib dep >log 2>&1 || { cat log; false; }; cd lib; python3 -c 'import dep; print(dep.N)'"), "42\n")
	wasUsedUnasked(t, registry)
}

func TestGo(t *testing.T) {
	need.Program(t, "go")
	project := newUser(t)
	registry := newRegistry(t, `for m in old/v1.0.0 old/v1.1.0 secret/v1.0.0; do name=dep.test/${m%/*} v=${m#*/}
			mkdir -p $name/@v src/$name@$v; echo $v >>$name/@v/list; echo "{\"Version\":\"$v\"}" >$name/@v/$v.info
			echo module $name | tee src/$name@$v/go.mod >$name/@v/$v.mod; echo "package ${m%/*}; const V = \"$v\"" >src/$name@$v/a.go
			(cd src; zip ../$name/@v/$v.zip $name@$v/*); rm -r src
		done`)
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("SSL_CERT_FILE", filepath.Join(os.Getenv("HOME"), "ca.pem"))
	outside(t, project, `go telemetry off; go mod init app
		echo 'package app; import ("dep.test/old"; "dep.test/secret"); const V = old.V + secret.V' >a.go
		GOPROXY=$LOCAL go get dep.test/old@v1.0.0 dep.test/secret
		go env -w GOPROXY=https://me:sesame@registry.test GOPRIVATE=dep.test/secret`)

	sh := newShell(t, project, registry.gate("registry.test"), nil)
	sh.knowsNoPassword()
	sh.run("go telemetry off; go build dep.test/old/... .; go mod tidy")
	wasNotUsed(t, registry)
	equal(t, sh.run("go get dep.test/old@latest 2>/dev/null; go build; go list -m dep.test/old"), "dep.test/old v1.1.0\n")
	wasUsedUnasked(t, registry)
	equal(t, outside(t, project, "ls ~/go/pkg/mod/dep.test"), "old@v1.0.0\nsecret@v1.0.0\n")

	outside(t, project, "go clean -modcache")
	newShell(t, project, registry.gate("registry.test"), nil).run("go mod download dep.test/old@v1.0.0")
	wasUsedUnasked(t, registry)
}

func TestCargo(t *testing.T) {
	need.Program(t, "cargo")
	project := newUser(t)
	const publish = `publish() { mkdir -p 1 d-$1/src; echo 'pub const N: u8 = 1;' >d-$1/src/lib.rs
		printf '[package]\nname="d"\nversion="%s"\n' $1 >d-$1/Cargo.toml; tar czf $1.crate d-$1
		printf '{"name":"d","vers":"%s","deps":[],"features":{},"cksum":"%.64s"}\n' $1 "$(sha256sum $1.crate)" >>1/d; }; `
	registry := newRegistry(t, publish+`publish 1.0.0; echo '{"dl":"https://registry.test/{version}.crate"}' >config.json; touch -d yesterday 1/d`)
	outside(t, project, `mkdir src ~/.cargo; echo 'pub use d::N;' >src/lib.rs
		printf '[package]\nname="a"\nversion="0.1.0"\nedition="2021"\n[dependencies]\nd="1"\n' >Cargo.toml
		printf '%s\n' [source.crates-io] 'replace-with = "m"' [registries.m] 'index = "sparse+https://registry.test/"' 'token = "sesame"' \
			[http] "cainfo = '$HOME/ca.pem'" >~/.cargo/config.toml`)

	// What one command has downloaded becomes the user's.
	first := newShell(t, project, registry.gate("registry.test"), nil)
	first.knowsNoPassword()
	outside(t, project, "mv "+first.run("cargo fetch -q; printf %s ~/.cargo/registry")+" ~/.cargo")
	wasUsedUnasked(t, registry)

	sh := newShell(t, project, registry.gate("registry.test"), nil)
	sh.run("cargo build")
	wasNotUsed(t, registry)
	outside(t, os.Getenv("FILES"), publish+"publish 1.1.0")
	sh.run("cargo update; cargo fetch")
	wasUsedUnasked(t, registry)
	equal(t, sh.run("cargo build --color never 2>&1 | grep -o 'Compiling d .*'"), "Compiling d v1.1.0\n")
	wasNotUsed(t, registry)
}

func TestGoCommandsWorkOnBorrowedModules(t *testing.T) {
	need.Program(t, "go")
	project := newUser(t)
	registry := newRegistry(t, `publish() { mkdir -p $1/@v; echo "{\"Version\":\"$2\"}" >$1/@v/$2.info; echo module $1 >$1/@v/$2.mod
			(cd src; zip ../$1/@v/$2.zip $(find $1@$2 -type f)); }
		dir=src/dep.test/list@v1.0.0; mkdir -p $dir/data; echo module dep.test/list >$dir/go.mod; echo text >$dir/data/a
		printf 'package list\nimport _ "embed"\n//go:embed data/a\nvar Text string\n' >$dir/a.go; publish dep.test/list v1.0.0`)
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOPROXY", "https://registry.test")
	t.Setenv("SSL_CERT_FILE", filepath.Join(os.Getenv("HOME"), "ca.pem"))
	outside(t, project, `go telemetry off; go mod init app; echo 'package app; import "dep.test/list"; var V = list.Text' >a.go
		GOPROXY=$LOCAL go get dep.test/list@v1.0.0`)

	const verify = "go telemetry off; go mod tidy 2>/dev/null; go mod verify; go list -f '{{.EmbedFiles}}' dep.test/list"
	const verified = "all modules verified\n[data/a]\n"
	sh := newShell(t, project, registry.gate("registry.test"), nil)
	equal(t, sh.run(verify), verified)
	equal(t, sh.run("go mod vendor; cat vendor/dep.test/list/data/a; rm -r vendor; go clean -modcache"), "text\n")
	equal(t, newShell(t, project, registry.gate("registry.test"), nil).run(verify), verified)
	wasNotUsed(t, registry)

	sh.run("go clean -modcache")
	outside(t, project, "go mod verify; rm ~/go/pkg/mod/cache/download/dep.test/list/@v/*.zip")
	equal(t, newShell(t, project, registry.gate("registry.test"), nil).run(verify), verified)
	wasUsedUnasked(t, registry)
}

func TestCargoUpdatesABorrowedGitDependency(t *testing.T) {
	need.Program(t, "cargo")
	project := newUser(t)
	const commit = `commit() { (cd d; echo "// $1" >src/lib.rs; git add .; git -c user.name=a -c user.email=a@a.test commit -qm $1); }; `
	outside(t, project, commit+`mkdir -p src d/src; touch src/lib.rs; git init -q d; printf '[package]\nname="d"\nversion="1.0.0"\n' >d/Cargo.toml; commit one
		printf '[package]\nname="a"\nversion="0.1.0"\n[dependencies]\nd={git="file://%s/d"}\n' $PWD >Cargo.toml; cargo fetch; mv d away`)
	const fetched = "cargo fetch -q; cat ~/.cargo/git/checkouts/*/$(sed -n 's/^source.*#\\(.......\\).*/\\1/p' Cargo.lock)/src/lib.rs"
	sh := newShell(t, project, new(proxy.Gate), nil)
	equal(t, sh.run(fetched), "// one\n")
	outside(t, project, commit+"mv away d; commit two")
	equal(t, sh.run("cargo update -q; "+fetched), "// two\n")

	outside(t, project, commit+"rm -r ~/.cargo/git; commit three")
	equal(t, newShell(t, project, new(proxy.Gate), nil).run("cargo update -q; "+fetched), "// three\n")
}

// Maven fetches a parent with no plugin, so the registry need hold nothing else.
func TestMaven(t *testing.T) {
	need.Program(t, "mvn")
	project := newUser(t)
	const poms = `pom() { echo "<project><modelVersion>4.0.0</modelVersion>$2<groupId>g</groupId><artifactId>$1</artifactId>
			<version>1</version><packaging>pom</packaging></project>"; }
		publish() { mkdir -p g/$1/1; pom $1 >g/$1/1/$1-1.pom; }
		inherit() { pom app "<parent><groupId>g</groupId><artifactId>$1</artifactId><version>1</version></parent>" >$1.xml; }; `
	registry := newRegistry(t, poms+"publish new")
	outside(t, project, poms+`inherit old; inherit new; mkdir -p ~/.m2 ~/kept
		keytool -importcert -noprompt -file ~/ca.pem -keystore ~/trust.jks -storetype JKS -storepass sesame
		echo '<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
			<localRepository>${user.home}/kept</localRepository><servers><server><id>m</id><password>sesame</password></server></servers>
			<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://me:sesame@registry.test/</url></mirror></mirrors></settings>' >~/.m2/settings.xml
		cd ~/kept; publish old`)
	t.Setenv("MAVEN_OPTS", "-Djavax.net.ssl.trustStore="+os.Getenv("HOME")+"/trust.jks -Djavax.net.ssl.trustStorePassword=sesame")

	sh := newShell(t, project, registry.gate("registry.test"), nil)
	sh.knowsNoPassword()
	sh.run("mvn -B -f old.xml validate; rm -r ~/.m2/repository; mvn -B -o -f old.xml validate")
	wasNotUsed(t, registry)
	sh.run("mvn -B -f new.xml validate; test -f ~/.m2/repository/g/new/1/new-1.pom")
	wasUsedUnasked(t, registry)
}
