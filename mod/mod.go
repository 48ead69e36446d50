// Package mod is for programs that add to the terminal chat: slash commands, tools
// for its model, listeners for its events, a status item and a widget.
//
// A mod is a main package that calls [Main]. The chat builds it and runs it as a
// process of its own, with all of the user's rights.
package mod

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A Mod is what a program adds to the chat. Every field is optional.
type Mod struct {
	Commands []Command
	// Tools are offered to the chat's model. The mode treats a call of one as it
	// does a shell command.
	Tools []tool.Tool

	// OnConversation is called once the mod has loaded, and again whenever the chat
	// switches to another conversation. OnEvent is given each event that is added to
	// that conversation's journal. The two are called one at a time and in order,
	// but commands and tools may run meanwhile.
	OnConversation func(Chat)
	OnEvent        func(Chat, journal.Event)
}

// A Command is run when the user types a slash and its name.
type Command struct {
	// Name has lower-case letters, digits and hyphens.
	Name string
	Help string
	// Run is given the rest of the line. Its context ends if the user stops it.
	Run func(ctx context.Context, chat Chat, args string) error
}

// A Chat shows a mod's text, as plain text. It may be kept, and used from any goroutine.
type Chat struct{ conn *pipe.Conn }

// Notify adds a remark to the transcript.
func (c Chat) Notify(text string) { c.send(pipe.OpNotify, text) }

// SetStatus replaces the mod's item beneath the status line. No text removes it.
func (c Chat) SetStatus(text string) { c.send(pipe.OpStatus, text) }

// SetWidget replaces the mod's lines beneath the composer. No lines remove them.
func (c Chat) SetWidget(lines ...string) { c.send(pipe.OpWidget, lines) }

func (c Chat) send(op string, body any) {
	_ = c.conn.Notify(op, body) // the chat has gone, and Main is about to return
}

// Main serves the chat until it ends.
func Main(m Mod) {
	conn := pipe.Parent()
	if conn == nil {
		fmt.Fprintln(os.Stderr, "This is a mod for the astralis chat. Put its source in .astralis/mods, and run astralis.")
		os.Exit(1)
	}
	if err := m.serve(conn); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (m Mod) serve(conn *pipe.Conn) error {
	chat := Chat{conn}
	pipe.Handle(conn, pipe.OpManifest, func(context.Context, struct{}, func()) (pipe.Manifest, error) { return m.manifest() })
	pipe.Handle(conn, pipe.OpCommand, func(ctx context.Context, call pipe.CommandCall, _ func()) (done struct{}, _ error) {
		at := slices.IndexFunc(m.Commands, func(c Command) bool { return c.Name == call.Name })
		return done, m.Commands[at].Run(ctx, chat, call.Args)
	})
	pipe.Handle(conn, pipe.OpTool, func(ctx context.Context, call pipe.ToolCall, _ func()) (tool.Result, error) {
		at := slices.IndexFunc(m.Tools, func(t tool.Tool) bool { return t.Name == call.Name })
		return m.Tools[at].Run(ctx, tool.Call{Args: call.Args})
	})
	if m.OnConversation != nil {
		pipe.Listen(conn, pipe.OpConversation, func(struct{}) { m.OnConversation(chat) })
	}
	if m.OnEvent != nil {
		pipe.Listen(conn, pipe.OpEvent, func(e journal.Event) { m.OnEvent(chat, e) })
	}
	if err := conn.Notify(pipe.OpHello, pipe.Hello{Version: pipe.Version}); err != nil {
		return err
	}
	return conn.Serve(context.Background())
}

// manifest describes the mod to the chat, and fails if a command or a tool is malformed.
func (m Mod) manifest() (pipe.Manifest, error) {
	manifest := pipe.Manifest{Listens: m.OnEvent != nil}
	for _, c := range m.Commands {
		if c.Run == nil {
			return manifest, fmt.Errorf("the command %q has no Run", c.Name)
		}
		manifest.Commands = append(manifest.Commands, pipe.Command{Name: c.Name, Help: c.Help})
	}
	policy := tool.Policy{}
	for _, t := range m.Tools {
		policy[t.Name] = tool.Unrestricted{} // the chat applies its own
		manifest.Tools = append(manifest.Tools, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	_, err := tool.NewSet(policy, m.Tools...)
	return manifest, err
}
