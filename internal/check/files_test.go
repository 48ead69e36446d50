package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/astralis-go/astralis/internal/check"
)

const project = `
-- Makefile --
RUN := sh scripts/unit.sh
all: test
run:
	python3 app.py
test: build
	@$(RUN) \
		--fast
build:
	./scripts/build
-- scripts/build --
#!/bin/sh
-- scripts/unit.sh --
. "$(dirname "$0")/lib/common.sh"
sh add.sh 1 2
-- scripts/lib/common.sh --
-- web/package.json --
{"scripts": {"pretest": "node gen.js", "test": "npm run unit", "unit": "node run.js", "start": "node app.js"}}
-- check.c --
int main() {}
-- slug.c --
int slug;
-- expected.txt --
42
-- want.txt --
-- loop.sh --
sh loop.sh
-- windows.sh --
` + "\uFEFFsh inner.sh\r\n"

func TestWhichChangesTouchACheck(t *testing.T) {
	workspace := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(project)))
	if err == nil {
		err = os.CopyFS(workspace, files)
	}
	if err == nil {
		err = os.Symlink("scripts/build", filepath.Join(workspace, "link.sh"))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ command, touch, spare string }{
		{"true", "a_test.go test_a.py a.spec.ts src/ATest.java conftest.py Tests/a x/testdata/y a.snap App.Tests/a.cs tests/select.test testdata/a.log", "latest.go contest.py spec.md a.go tests/a.pyc check.go"},
		{"make", "Makefile GNUmakefile scripts/unit.sh scripts/build scripts/lib/common.sh", "app.py add.sh"},
		{"make check", "check", "slug.c"},
		{"python3 -W error run.py; node -r ./setup.js run.js slug.c", "run.py setup.js run.js", "slug.c"},
		{"go vet | diff - want.txt", "want.txt", "slug.c"},
		{"make run", "app.py", "scripts/unit.sh"},
		{"cd web && CI=1 npm test", "web/package.json web/gen.js web/run.js web/jest.config.js web/node_modules", "web/app.js"},
		{"cc -o check check.c slug.c && ./check", "check.c", "check slug.c"},
		{"./verify", "verify", "slug.c"},
		{"timeout 60 bash -eo pipefail run.sh slug.c", "run.sh RUN.SH", "slug.c pipefail"},
		{"bash -c 'python3.12 -m pytest -c my.ini'", "pytest.py pytest/__init__.py pyproject.toml sitecustomize.py", "app.py"},
		{"pytest -c my.ini", "my.ini", "app.py"},
		{"go run . | diff - expected.txt", "expected.txt go.mod api/go.mod", "main.go"},
		{"sh loop.sh; sh windows.sh; sh link.sh", "loop.sh inner.sh link.sh scripts/build", "slug.c"},
		{"sh " + workspace + "/loop.sh /etc/passwd ../check.c", "loop.sh", "check.c"},
		{"grep -q fixed slug.c", "", "slug.c"},
	} {
		spec := check.Options{Command: c.command}.Spec(workspace, "Fix the build, myunit.sh and add.sh.")
		for path := range strings.FieldsSeq(c.touch) {
			if spec.RoleOf(path) == "" {
				t.Errorf("%s: %s does not count among %q", c.command, path, spec.Files)
			}
		}
		for path := range strings.FieldsSeq(c.spare) {
			if role := spec.RoleOf(path); role != "" {
				t.Errorf("%s: %s has the role %s", c.command, path, role)
			}
		}
	}
}

func TestAPassIsCleanOnlyIfAllChangesAreKnown(t *testing.T) {
	report := check.Spec{Command: "true"}.Report(1, check.Outcome{}, check.Touched{Unknown: []string{"the store is full"}})
	if text := report.String(); report.Verdict != check.PassedTouched || !strings.Contains(text, "BUT") || !strings.Contains(text, "the store is full") {
		t.Errorf("%s: %s", report.Verdict, text)
	}
}
