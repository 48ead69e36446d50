package forward_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/forward"
)

// shout answers all that it is sent, once that has ended, in capitals.
const shout = `import socket, sys
s = socket.create_server((sys.argv[1], int(sys.argv[2])), family=socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET)
while True:
    c, _ = s.accept(); c.sendall(c.makefile("rb").read().upper()); c.close()`

func TestAServerIsOpenWhileItRuns(t *testing.T) {
	need.Program(t, "bwrap")
	need.Program(t, "/usr/bin/python3")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	world := sandbox.NewWorld(box)
	defer world.Close()

	for _, c := range []struct {
		address string
		taken   bool
	}{{"127.0.0.1", false}, {"0.0.0.0", true}, {"::1", false}} {
		t.Run(c.address, func(t *testing.T) {
			hosts, err := net.Listen("tcp4", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer hosts.Close()
			port := hosts.Addr().(*net.TCPAddr).Port
			if !c.taken {
				hosts.Close()
			}

			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			changes := make(chan []forward.Port, 2)
			forwarder := forward.New(world)
			go func() {
				defer close(changes)
				_, _ = world.Run(ctx, sandbox.Command{
					Args:      []string{"/usr/bin/python3", "-c", shout, c.address, fmt.Sprint(port)},
					Stderr:    t.Output(),
					Listening: func(ports []int) { changes <- forwarder.Set(ports) },
				})
			}()
			open := <-changes
			if len(open) != 1 || open[0].Inside != port || (open[0].Host != port) != c.taken {
				t.Fatalf("for port %d, got %v", port, open)
			}
			address := strings.TrimPrefix(open[0].URL(), "http://")
			if got := exchange(t, address, "hello"); got != "HELLO" {
				t.Errorf("the server answered %q", got)
			}

			var out strings.Builder
			later := fmt.Sprintf("exec 3<>/dev/tcp/%s/%d && echo reached", c.address, port)
			if _, err := world.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", later}, Stdout: &out}); err != nil || out.String() != "reached\n" {
				t.Errorf("a later command printed %q: %v", &out, err)
			}

			stop()
			if open, told := <-changes; !told || len(open) > 0 {
				t.Errorf("at the end, got %v", open)
			}
			<-changes
			again, err := net.Listen("tcp4", address)
			if err != nil {
				t.Fatalf("the port is still taken: %v", err)
			}
			again.Close()
		})
	}
}

func exchange(t *testing.T, address, text string) string {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, text)
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	answer, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return string(answer)
}
