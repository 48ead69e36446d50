package clitest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/dev/need"
)

// A User is for tests that talk to a command while it runs, which a script can't.
// It has a new home, a project folder, and a scripted default model.
type User struct {
	Home, Dir string
	Env       []string
	Model     *Model

	t testing.TB
}

// NewUser returns a user whose model follows the script.
func NewUser(t testing.TB, script string) *User {
	u := NewBareUser(t)
	u.Model = NewModel(script)
	t.Cleanup(u.Model.Close)
	u.check(u.Model.Use(u.Home))
	return u
}

// NewBareUser returns a user with no model and no config, and these variables besides the usual.
func NewBareUser(t testing.TB, env ...string) *User {
	home := t.TempDir()
	return &User{Home: home, Dir: t.TempDir(), Env: append(Env(home), env...), t: t}
}

func (u *User) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// Write puts a file in the project.
func (u *User) Write(name, text string) {
	u.check(os.WriteFile(filepath.Join(u.Dir, name), []byte(text), 0o600))
}

// Read returns the text of a file in the project, or nothing if there is none.
func (u *User) Read(name string) string {
	text, _ := os.ReadFile(filepath.Join(u.Dir, name))
	return string(text)
}

// Command prepares a program to run in the project. See [need.Program] for one that is missing.
func (u *User) Command(name string, args ...string) *exec.Cmd {
	need.Program(u.t, name)
	cmd := exec.Command(name, args...)
	cmd.Dir = u.Dir
	cmd.Env = slices.Clone(u.Env)
	cmd.Stderr = u.t.Output()
	return cmd
}

// Run runs a program that must succeed, and returns its stdout.
func (u *User) Run(name string, args ...string) string {
	u.t.Helper()
	out, err := u.Command(name, args...).Output()
	if err != nil {
		u.t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// A Server is a running astralis that speaks on its stdin and stdout.
type Server struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader

	cmd  *exec.Cmd
	user *User
}

// Serve starts astralis, to last no longer than the test.
func (u *User) Serve(args ...string) *Server {
	cmd := u.Command("astralis", args...)
	stdin, err := cmd.StdinPipe()
	u.check(err)
	stdout, err := cmd.StdoutPipe()
	u.check(err)
	u.check(cmd.Start())
	s := &Server{Stdin: stdin, Stdout: bufio.NewReader(stdout), cmd: cmd, user: u}
	stuck := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	u.t.Cleanup(func() { s.Close(); stuck.Stop() })
	return s
}

// Close ends the server's input, and returns its exit status.
func (s *Server) Close() int {
	_ = s.Stdin.Close() // perhaps again
	_ = s.cmd.Wait()    // it shows in the status
	return s.cmd.ProcessState.ExitCode()
}

// Terminate sends SIGTERM, and returns the exit status.
func (s *Server) Terminate() int {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = s.cmd.Wait()                          // it shows in the status
	return s.cmd.ProcessState.ExitCode()
}

// Send writes a line.
func (s *Server) Send(line string) {
	s.user.t.Helper()
	_, err := io.WriteString(s.Stdin, line+"\n")
	s.user.check(err)
}

// Receive reads a line, which must be a JSON-RPC message.
func (s *Server) Receive() gjson.Result {
	s.user.t.Helper()
	line, err := s.Stdout.ReadString('\n')
	if err != nil || !gjson.Valid(line) || gjson.Get(line, "jsonrpc").Str != "2.0" {
		s.user.t.Fatalf("stdout has %q (%v), want a message", line, err)
	}
	return gjson.Parse(line)
}

// RefusesMalformed checks that each kind of malformed message gets its error.
// Method is one that the server has, and that needs parameters.
func (s *Server) RefusesMalformed(method string) {
	s.user.t.Helper()
	const start = `{"jsonrpc":"2.0","id":7,`
	for _, c := range []struct{ line, want string }{
		{"hello", "null -32700"},
		{"\xff\x00", "null -32700"},
		{start + `"method":`, "null -32700"},
		{start + `"method":"a"} {}`, "null -32700"},
		{strings.Repeat("[", 100_000), "null -32700"},
		{"[]", "null -32600"},
		{"[" + start + `"method":"a"}]`, "null -32600"},
		{"null", "null -32600"},
		{"{}", "null -32600"},
		{`{"id":"x","method":"a"}`, `"x" -32600`},
		{`{"jsonrpc":"2.0","id":{},"method":"a"}`, "null -32600"},
		{start + `"method":5}`, "7 -32600"},
		{start + `"method":""}`, "7 -32600"},
		{start + `"params":{}}`, "7 -32600"},
		{start + `"error":"no"}`, "null -32600"},
		{start + `"method":"a","params":"` + strings.Repeat("x", 20<<20) + `"}`, "7 -32600"},
		{"\n \r\n\uFEFF" + start + `"method":"unheard/of"}  ` + "\r", "7 -32601"},
		{`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"no"}}` + "\n" + `{"jsonrpc":"2.0","id":99,"result":{}}` + "\n" +
			`{"jsonrpc":"2.0","id":8,"method":"` + method + `","params":[1]}`, "8 -32602"},
	} {
		s.Send(c.line)
		if reply := s.Receive(); reply.Get("id").Raw+" "+reply.Get("error.code").Raw != c.want {
			s.user.t.Errorf("%.80q got %s, want the id and code %s", c.line, reply, c.want)
		}
	}
}
