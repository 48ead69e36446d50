// Package need is for tests that rely on a program which a machine may lack.
// Such a test is skipped on a developer's machine, and fails in CI.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Env names the variable that is set where every program is meant to be installed.
const Env = "ASTRALIS_TEST_NEED_ALL"

// All reports whether a missing program is a failure.
func All() bool { return os.Getenv(Env) != "" }

// Program returns the path of a program on PATH, and calls [Missing] if there is none.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH; .ci/run shows how to install it")
	}
	return path
}

// Missing ends a test that lacks what it needs, such as a working sandbox. It
// skips the test, or fails it if [All] is true.
func Missing(t testing.TB, reason ...any) {
	t.Helper()
	if All() {
		t.Fatal(reason...)
	}
	t.Skip(reason...)
}
