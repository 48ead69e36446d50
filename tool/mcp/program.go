package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/text/redact"
)

const (
	exitPatience  = 500 * time.Millisecond // for the status of a server that has failed
	closePatience = 250 * time.Millisecond // for one whose stdin has closed; Ctrl-C waits for this
	maxLogTail    = 1500
)

// A program is a server that we run, and speak to over its stdin and stdout.
type program struct {
	process *process.Process
	kill    context.CancelFunc
	stdin   io.WriteCloser
	stdout  io.ReadCloser
	log     logTail
	secrets redact.Set
}

// startProgram calls listChanged at each notice of a change, before any later reply is read. The
// SDK may hand over the reply first, and a call would then return without the tools that it added.
func startProgram(server Server, listChanged func()) (link, error) {
	if server.BeforeStart != nil {
		if err := server.BeforeStart(); err != nil {
			return nil, err
		}
	}
	if server.Dir != "" && !dirs.IsFolder(server.Dir) {
		return nil, fmt.Errorf("its folder %s does not exist", server.Dir)
	}
	cmd := exec.Command(findProgram(server), server.Args...)
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w; install it, or give its full path", cmd.Err)
	}
	cmd.Dir = server.Dir
	cmd.Env = environment(server.Env)
	secrets := redact.New(slices.Collect(maps.Values(server.Env))...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, messages := io.Pipe()
	ctx, kill := context.WithCancel(context.Background())
	p := &program{kill: kill, stdin: stdin, stdout: stdout, secrets: secrets}
	cmd.Stdout = &messageFilter{dst: messages, listChanged: listChanged}
	cmd.Stderr = secrets.Writer(&p.log)
	if p.process, err = process.Start(ctx, cmd); err != nil {
		kill()
		return nil, err
	}
	go func() {
		<-p.process.Done()
		messages.Close()
	}()
	return p, nil
}

// findProgram looks for the command on the server's own PATH, if it has one.
func findProgram(server Server) string {
	if filepath.Base(server.Command) != server.Command {
		return server.Command
	}
	for _, dir := range filepath.SplitList(server.Env["PATH"]) {
		path, err := exec.LookPath(filepath.Join(dir, server.Command))
		if err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return server.Command
}

func (p *program) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: p.stdout, Writer: p.stdin, MaxLineLength: maxMessage}
}

func (p *program) endsSession(err error) bool {
	return errors.Is(err, sdk.ErrConnectionClosed) || p.exited(exitPatience)
}

func (p *program) clean(err error) error { return withoutSecrets(err, p.secrets) }

func (p *program) explain(err error) error {
	err = p.clean(err)
	if errors.Is(err, context.Canceled) {
		return err
	}
	if p.exited(exitPatience) {
		exit, _ := p.process.Wait()
		err = fmt.Errorf("it exited with status %d (%w)", exit.Code, err)
	}
	if log := p.log.String(); log != "" {
		err = fmt.Errorf("%w; its stderr ends with %q", err, log)
	}
	return err
}

func (p *program) close() {
	p.stdin.Close()
	p.stdout.Close()
	p.exited(closePatience)
	p.kill()
	<-p.process.Done()
}

// exited gives the program a moment to end, and reports whether it has.
func (p *program) exited(patience time.Duration) bool {
	select {
	case <-p.process.Done():
		return true
	case <-time.After(patience):
		return false
	}
}

// A messageFilter passes on the lines that are JSON-RPC messages. Servers and their wrappers
// print banners and logs on stdout too, some in JSON, and the SDK would end the session at one.
type messageFilter struct {
	dst         io.Writer
	listChanged func()
	line        []byte // as much of it as has come
}

func (f *messageFilter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		f.line = append(f.line, part...)
		isTooLong := len(f.line) > maxMessage // which the SDK reports
		if !isTooLong && !bytes.HasSuffix(part, []byte("\n")) {
			continue
		}
		line := bytes.TrimLeft(f.line, " \t\ufeff")
		f.line = nil
		if !bytes.HasPrefix(line, []byte("{")) || !isTooLong && !isMessage(line) {
			continue
		}
		if strings.HasSuffix(gjson.GetBytes(line, "method").Str, "/list_changed") {
			f.listChanged()
		}
		if _, err := f.dst.Write(line); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func isMessage(text []byte) bool { return gjson.GetBytes(text, "jsonrpc").Exists() }

// A logTail keeps the end of what is written to it.
type logTail struct {
	mu   sync.Mutex
	text []byte
}

func (l *logTail) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, data...)
	l.text = append(l.text[:0], l.text[max(0, len(l.text)-maxLogTail):]...)
	return len(data), nil
}

func (l *logTail) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.TrimSpace(string(l.text))
}
