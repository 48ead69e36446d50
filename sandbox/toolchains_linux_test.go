package sandbox_test

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

// These tests keep the real home folder, since that is where the toolchains are.
func TestToolchainsAreTheUsers(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, c := range []struct{ program, identify, setUp, test, want string }{
		{"python3", "python3 -c 'import sys; print(sys.executable, sys.version)'",
			`printf 'import unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(2, 1+1)\n' >test_a.py`,
			"python3 -m unittest", "Ran 1 test"},
		{"npm", "node -p 'process.execPath + process.version'",
			`echo '{"scripts":{"test":"node -p 6*7"}}' >package.json`, "npm test", "42"},
		{"cargo", "cargo -V; rustc -V",
			`mkdir src; echo '#[test] fn t() {}' >src/lib.rs; printf '[package]\nname="a"\nversion="0.1.0"\nedition="2021"\n' >Cargo.toml`,
			"cargo test --lib", "1 passed"},
	} {
		t.Run(c.program, func(t *testing.T) {
			need.Program(t, c.program)
			project := t.TempDir()
			outside(t, project, c.setUp)
			box := open(t, sandbox.Config{Workspace: project})
			expect(t, inside(t, box, c.identify), outside(t, project, c.identify))
			if out := inside(t, box, c.test); !strings.Contains(out, c.want) {
				t.Errorf("got %s", out)
			}
		})
	}
}

func TestGoUsesDownloadedModulesAndItsOwnCache(t *testing.T) {
	need.Program(t, "go")
	home, project := newUser(t)
	proxy := t.TempDir()
	outside(t, proxy, `mkdir -p dep.test/m/@v; cd dep.test/m/@v; echo module dep.test/m >v1.0.0.mod; echo '{"Version":"v1.0.0"}' >v1.0.0.info`)
	archive, err := os.Create(filepath.Join(proxy, "dep.test/m/@v/v1.0.0.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	w := zip.NewWriter(archive)
	source, err := w.Create("dep.test/m@v1.0.0/m.go")
	if err == nil {
		_, err = source.Write([]byte("package m\nconst N = 1\n"))
	}
	if err != nil || w.Close() != nil {
		t.Fatal("cannot write the module:", err)
	}
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOPROXY", "off")
	outside(t, project, `go telemetry off; go mod init app; printf 'package app\nimport "dep.test/m"\nconst N = m.N\n' >a.go
		GOCACHE=`+t.TempDir()+` GOPROXY=file://`+proxy+` go get dep.test/m@v1.0.0`)

	for _, network := range []bool{false, true} {
		config := sandbox.Config{Workspace: project, Network: network}
		box := open(t, config)
		expect(t, inside(t, box, "go telemetry off; go env GOROOT GOVERSION"), outside(t, project, "GOCACHE=off go env GOROOT GOVERSION"))
		if out := inside(t, box, "go build -v"); !strings.Contains(out, "app\n") {
			t.Errorf("the first build compiled %q", out)
		}
		expect(t, inside(t, open(t, config), "go build -v"), "")
		refused(t, box, "touch "+home+"/go/pkg/mod/x")
	}
	expect(t, outside(t, home, "ls .cache"), "astralis\n")
}

func TestCargoUsesCratesDownloadedFromAMirror(t *testing.T) {
	need.Program(t, "cargo")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CARGO_HOME", t.TempDir())
	project, files := t.TempDir(), t.TempDir()
	mirror := httptest.NewServer(http.FileServer(http.Dir(files)))
	defer mirror.Close()
	t.Setenv("MIRROR", mirror.URL)
	outside(t, files, `mkdir -p 1 d-1.0.0/src; echo 'pub const N: u8 = 1;' >d-1.0.0/src/lib.rs
		printf '[package]\nname="d"\nversion="1.0.0"\n' >d-1.0.0/Cargo.toml; tar czf d.crate d-1.0.0
		printf '{"name":"d","vers":"1.0.0","deps":[],"features":{},"cksum":"%.64s"}\n' "$(sha256sum d.crate)" >1/d
		printf '{"dl":"%s/{crate}.crate"}' $MIRROR >config.json
		printf '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+%s/"\n' $MIRROR >$CARGO_HOME/config.toml`)
	outside(t, project, `mkdir src; echo 'pub use d::N;' >src/lib.rs
		printf '[package]\nname="a"\nversion="0.1.0"\nedition="2021"\n[dependencies]\nd="1"\n' >Cargo.toml; cargo fetch`)
	mirror.Close()

	if out := inside(t, open(t, sandbox.Config{Workspace: project}), "cargo build --color never"); !strings.Contains(out, "Compiling d v1.0.0") {
		t.Errorf("got %s", out)
	}
}
