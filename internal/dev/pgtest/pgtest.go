// Package pgtest starts real Postgres servers for tests. Each has a temporary folder
// and a port of the loopback to itself, and ends with the process that started it,
// even if that is killed.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/dev/need"
)

// Password is that of every server. A test may look for it where it must not be.
const Password = "pw-5ecret-0f-tests"

// shared is the server behind [URL].
var shared = sync.OnceValues(func() (*Server, error) { return launch(nil) })

// URL returns the address of an empty schema, on a server that all the tests of the
// process share. Only the first call waits for that to start.
func URL(t testing.TB) string {
	t.Helper()
	needPrograms(t)
	s, err := shared()
	check(t, err)
	return s.NewSchema(t)
}

// Start returns a server for one test, which may stop and restart it. Settings are
// such as "fsync=on", which is off otherwise.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	needPrograms(t)
	s, err := launch(settings)
	check(t, err)
	t.Cleanup(s.remove)
	return s
}

// URL returns the address of the server's database, with the password.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/postgres?sslmode=disable", role, Password, s.port)
}

// NewSchema creates a schema, and returns the [Server.URL] whose tables go there.
func (s *Server) NewSchema(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, s.URL(), "CREATE SCHEMA "+name)
	return s.URL() + "&search_path=" + name
}

// Stop shuts the server down in good order, which breaks every connection.
func (s *Server) Stop() { s.stop(syscall.SIGINT) }

// Crash ends the server at once, so that it has to recover from its log.
func (s *Server) Crash() { s.stop(syscall.SIGQUIT) }

// Restart starts the server again at the same address, and waits until it answers.
// One that is still running is first crashed.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Crash()
	check(t, s.start())
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, url, sql string, args ...any) {
	t.Helper()
	ctx := context.Background() // a cleanup may call this
	conn, err := pgx.Connect(ctx, url)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql, args...)
	check(t, err)
}

// programs returns the folder of the server's programs, or "". Debian keeps them off PATH.
var programs = sync.OnceValue(func() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
})

func needPrograms(t testing.TB) {
	t.Helper()
	if programs() == "" {
		need.Missing(t, "Postgres's initdb is neither on PATH nor under /usr/lib/postgresql; .ci/run shows how to install it")
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
