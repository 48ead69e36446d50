//go:build unix

package mcp_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// reference returns the program of one of the protocol's own servers.
func reference(t *testing.T, name string) string {
	t.Parallel()
	return need.Program(t, "mcp-server-"+name)
}

func TestEverythingOverStdio(t *testing.T) {
	tryEverything(t, mustConnect(t, mcp.Server{Command: reference(t, "everything")}))
}

func TestEverythingOverHTTP(t *testing.T) {
	cmd := exec.Command(reference(t, "everything"), "streamableHttp")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	cmd.Env = append(os.Environ(), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
	server, err := process.Start(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { <-server.Done() })
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", free.Addr().String()); err == nil {
			conn.Close()
			break
		}
	}
	tryEverything(t, mustConnect(t, mcp.Server{URL: "http://" + free.Addr().String() + "/mcp"}))
}

func tryEverything(t *testing.T, set *tool.Set) {
	for _, c := range []struct{ name, args, want string }{
		{"echo", `{"message":"héllo"}`, "héllo"},
		{"get-sum", `{"a":2,"b":40}`, "42"},
		{"get-resource-links", `{"count":1}`, "](demo://"},
		{"get-resource-reference", `{}`, "plaintext resource"},
	} {
		if got := mustCall(t, set, "mcp__s__"+c.name, c.args).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
	if images := mustCall(t, set, "mcp__s__get-tiny-image", "").Images; len(images) != 1 || !bytes.HasPrefix(images[0].Data, []byte("\x89PNG")) {
		t.Errorf("got images %v", images)
	}
	if got := mustCall(t, set, "mcp__s__get-structured-content", `{"location":"Chicago"}`).Structured; !bytes.Contains(got, []byte(`"temperature"`)) {
		t.Errorf("got structure %s", got)
	}
}

func TestFilesystem(t *testing.T) {
	program, dir := reference(t, "filesystem"), t.TempDir()
	set := mustConnect(t, mcp.Server{Command: program, Args: []string{dir}})
	path := filepath.Join(dir, "note.txt")
	mustCall(t, set, "mcp__s__write_file", fmt.Sprintf(`{"path":%q,"content":"one\n"}`, path))
	if got := mustCall(t, set, "mcp__s__read_text_file", fmt.Sprintf(`{"path":%q,"head":null}`, path)).Text; got != "one\n" {
		t.Errorf("got %q", got)
	}
	_, err := call(t.Context(), set, "mcp__s__list_directory", fmt.Sprintf(`{"path":%q}`, t.TempDir()))
	wantError(t, err, "Access denied")
}
