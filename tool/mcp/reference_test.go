//go:build unix

package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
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
	server := mcp.Server{Command: reference(t, "everything")}
	tryEverything(t, mustConnect(t, server))
	tryTheRest(t, server)
}

func TestEverythingOverHTTP(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			program := reference(t, "everything")
			free, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			free.Close()
			stop := serveEverything(t, program, transport, free.Addr().(*net.TCPAddr))
			server := mcp.Server{URL: "http://" + free.Addr().String() + path}
			tryEverything(t, mustConnect(t, server))
			w := tryTheRest(t, server)
			stop()
			serveEverything(t, program, transport, free.Addr().(*net.TCPAddr))
			w.want("echo", `{"message":"again"}`, restarted+"Echo: again")
		})
	}
}

func serveEverything(t *testing.T, program, transport string, address *net.TCPAddr) (stop func()) {
	cmd := exec.Command(program, transport)
	cmd.Env = append(os.Environ(), fmt.Sprint("PORT=", address.Port))
	ctx, cancel := context.WithCancel(t.Context())
	server, err := process.Start(ctx, cmd)
	if err != nil {
		cancel()
		t.Fatal(err)
	}
	stop = func() {
		cancel()
		<-server.Done()
	}
	t.Cleanup(stop)
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if resp, err := http.Get("http://" + address.String()); err == nil {
			resp.Body.Close()
			break
		}
	}
	return stop
}

// tryTheRest tries what a server has besides tools.
func tryTheRest(t *testing.T, server mcp.Server) *watched {
	w := ready(t, server, mcp.Options{Elicit: func(_ context.Context, q mcp.Question) (mcp.Answer, error) {
		name, err := q.Fields[0].Parse("Ada Lovelace")
		return mcp.Answer{Action: mcp.Accept, Values: map[string]json.RawMessage{q.Fields[0].Name: name}}, err
	}})
	if status := w.until(offering("trigger-elicitation-request")); status.Instructions == "" || status.Prompts == nil {
		t.Errorf("got instructions %q and prompts %v", status.Instructions, status.Prompts)
	}
	for _, c := range []struct{ name, args, want string }{
		{"trigger-elicitation-request", "", "Ada Lovelace"},
		{"list_resources", "", "demo://resource/dynamic/text/{resourceId}"},
		{"read_resource", `{"uri":"demo://resource/dynamic/text/7"}`, "Resource 7"},
	} {
		if got, err := w.run(t.Context(), c.name, c.args); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q and %v", c.name, got, err)
		}
	}
	if result, err := w.Prompt(t.Context(), "s", "args-prompt", map[string]string{"city": "Oslo"}); !strings.Contains(result.Text, "Oslo") {
		t.Errorf("got %q and %v", result.Text, err)
	}
	return w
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
