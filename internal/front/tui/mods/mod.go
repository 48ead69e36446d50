package mods

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/tool"
)

const (
	startTimeout = 30 * time.Second
	callTimeout  = 5 * time.Minute
	// grace is how long a mod has to give up a call that was canceled.
	grace = time.Second

	maxBacklog = 4096
	// maxRemarks is how many a mod may make in a second.
	maxRemarks     = 100
	maxRemarkBytes = 8 << 10
	maxLineBytes   = 400
	maxWidgetLines = 8
	maxPrinted     = 1000
)

// A mod is one process. The host's lock guards live, status and widget.
type mod struct {
	Source
	host *Host
	// life ends, with the reason as its cause, when the mod is to stop.
	life context.Context
	stop context.CancelCauseFunc
	// outbox has a function to send each notification that is due.
	outbox  chan func() error
	printed printed

	child    *launcher.Child
	manifest pipe.Manifest
	commands []Command
	tools    []tool.Tool

	live   bool
	status string
	widget []string
}

// run returns why the mod has ended. It calls loaded once the mod is live, or never will be.
func (m *mod) run(loaded func()) error {
	defer m.stop(nil)
	err := m.load()
	loaded()
	if m.child == nil {
		return m.explain(err)
	}
	for err == nil {
		select {
		case send := <-m.outbox:
			err = send()
		case <-m.child.Done():
			err = pipe.ErrClosed
		}
	}
	status := m.child.Stop()
	if errors.Is(err, pipe.ErrClosed) {
		err = fmt.Errorf("it ended with status %d", status)
	}
	return m.explain(err)
}

// explain returns why the mod was stopped, or else err, with what it printed last.
func (m *mod) explain(err error) error {
	if cause := context.Cause(m.life); cause != nil {
		err = cause
	}
	return fmt.Errorf("%w%s", err, m.printed.String())
}

// load builds and starts the mod, asks what it offers, and has the host admit that.
func (m *mod) load() error {
	program, err := launcher.Build(m.life, m.Path, nil)
	if err != nil {
		return err
	}
	program.Stderr = &m.printed
	defer time.AfterFunc(startTimeout, func() { m.stop(fmt.Errorf("it did not start within %s", startTimeout)) }).Stop()
	if m.child, err = program.Start(m.life, m.listen); err != nil {
		return err
	}
	// Stopping the child also ends any write to it, or call of it, that is stuck.
	context.AfterFunc(m.life, func() { m.child.Stop() })
	if m.child.Hello.Workflow != "" {
		return errors.New("it is a workflow: a mod's main function calls mod.Main")
	}
	if m.manifest, err = call[pipe.Manifest](m.life, m, pipe.OpManifest, struct{}{}); err != nil {
		return err
	}
	for _, c := range m.manifest.Commands {
		m.commands = append(m.commands, Command{c, func(ctx context.Context, args string) error {
			_, err := call[struct{}](ctx, m, pipe.OpCommand, pipe.CommandCall{Name: c.Name, Args: args})
			return err
		}})
	}
	for _, t := range m.manifest.Tools {
		m.tools = append(m.tools, tool.Tool{
			Name: t.Name, Description: t.Description, Parameters: t.Parameters,
			Run: func(ctx context.Context, c tool.Call) (tool.Result, error) {
				return call[tool.Result](ctx, m, pipe.OpTool, pipe.ToolCall{Name: t.Name, Args: c.Args})
			},
		})
	}
	m.host.change(func() { err = m.host.admit(m) })
	return err
}

// listen handles the remarks, status and widget that the mod sends.
func (m *mod) listen(conn *pipe.Conn) {
	var second time.Time
	remarks := 0
	pipe.Listen(conn, pipe.OpNotify, func(text string) {
		if time.Since(second) > time.Second {
			second = time.Now()
			remarks = 0
		}
		remarks++
		if remarks > maxRemarks {
			m.stop(fmt.Errorf("it made over %d remarks in a second", maxRemarks))
		} else if m.life.Err() == nil {
			m.host.opts.Notify(m.Name() + ": " + clip.Middle(text, maxRemarkBytes, "a remark is meant to be short"))
		}
	})
	pipe.Listen(conn, pipe.OpStatus, func(text string) {
		m.host.change(func() { m.status = clip.Line(text, maxLineBytes) })
	})
	pipe.Listen(conn, pipe.OpWidget, func(lines []string) {
		var widget []string
		for line := range strings.Lines(strings.Join(lines, "\n")) {
			if len(widget) < maxWidgetLines {
				widget = append(widget, line[:min(len(line), maxLineBytes)])
			}
		}
		m.host.change(func() { m.widget = widget })
	})
}

// post queues a notification and never waits. A mod that is too far behind is stopped.
func (m *mod) post(op string, body any) {
	select {
	case m.outbox <- func() error { return m.child.Notify(op, body) }:
	default:
		m.stop(fmt.Errorf("it fell %d events behind", maxBacklog))
	}
}

// call asks the mod for something. It stops a mod that does not give up when the call
// is canceled or overdue.
func call[Out any](ctx context.Context, m *mod, op string, in any) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-answered:
		case <-time.After(grace):
			m.stop(errors.New("it went on after it was told to stop"))
		}
	})()
	out, err := pipe.Call[Out](ctx, m.child.Conn, op, in, nil)
	if errors.Is(err, pipe.ErrClosed) {
		err = fmt.Errorf("the mod %s gave no answer: %w", m.Name(), err)
	}
	return out, err
}

// printed keeps the start of what a mod has printed lately, which after a panic is its cause.
type printed struct {
	mu   sync.Mutex
	text []byte
	last time.Time
}

func (p *printed) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) > time.Second {
		p.text = nil
	}
	p.text = append(p.text, text[:min(len(text), maxPrinted-len(p.text))]...)
	p.last = time.Now()
	return len(text), nil
}

func (p *printed) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.text) == 0 {
		return ""
	}
	return "\n" + strings.TrimSpace(string(p.text))
}
