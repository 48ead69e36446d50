package pgtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	role = "astralis"
	// startPatience allows for a recovery on a busy machine.
	startPatience = 2 * time.Minute
)

// janitor is the script that ends the server in a folder, if there is one, and removes
// the folder. It does so when its input ends, as that does when this process dies.
const janitor = `trap '' INT TERM HUP; read _; "$1/pg_ctl" stop -D "$2/data" -m immediate; rm -rf "$2"`

// A Server is a Postgres of a test's own. It is not safe for concurrent use.
type Server struct {
	dir      string
	port     int
	settings []string
	owner    *syscall.SysProcAttr

	janitor *exec.Cmd
	alive   io.Closer // the janitor's input

	process *os.Process // nil while the server is stopped
	exited  chan struct{}
}

// launch makes a database in a new folder, and starts its server.
func launch(settings []string) (*Server, error) {
	dir, err := os.MkdirTemp("", "pgtest") // another user can't enter the test's own folder
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, settings: settings}
	for _, step := range []func() error{s.chooseOwner, s.startJanitor, s.initialise, s.choosePort, s.start} {
		if err := step(); err != nil {
			s.remove()
			return nil, err
		}
	}
	return s, nil
}

// command returns one that runs as the owner of the server's folder.
func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = s.owner
	return cmd
}

func (s *Server) startJanitor() (err error) {
	s.janitor = s.command("sh", "-c", janitor, "sh", programs(), s.dir)
	s.alive, err = s.janitor.StdinPipe()
	if err != nil {
		return err
	}
	return s.janitor.Start()
}

func (s *Server) initialise() error {
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644); err != nil {
		return err
	}
	out, err := s.command(filepath.Join(programs(), "initdb"), "--pgdata=data", "--username="+role,
		"--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

func (s *Server) choosePort() error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = free.Addr().(*net.TCPAddr).Port
	return free.Close()
}

// start runs the server, and waits until it takes connections.
func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "--unix_socket_directories=", "--fsync=off"}
	for _, setting := range s.settings {
		args = append(args, "--"+setting)
	}
	cmd := s.command(filepath.Join(programs(), "postgres"), args...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	if err := s.awaitReady(); err != nil {
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("the server did not start: %w\n%s", err, said)
	}
	return nil
}

func (s *Server) awaitReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, s.URL())
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-s.exited:
			return err
		case <-ctx.Done():
			return err
		}
	}
}

// stop signals the server, if it is running, and waits for it to end.
func (s *Server) stop(signal os.Signal) {
	if s.process == nil {
		return
	}
	_ = s.process.Signal(signal) // it may have ended
	<-s.exited
	s.process = nil
}

// remove ends the server, and deletes its folder.
func (s *Server) remove() {
	s.Crash()
	if s.alive != nil {
		_ = s.alive.Close()
		_ = s.janitor.Wait()
	}
	_ = os.RemoveAll(s.dir) // there may have been no janitor
}
