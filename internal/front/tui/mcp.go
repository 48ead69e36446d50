package tui

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file has the command /mcp, and puts the questions of MCP servers to the user.

// startServers starts the MCP servers in the background. Their prompts become commands as they arrive.
func (a *app) startServers() {
	a.agent.PutServerQuestionsTo(serverAsker(a.ui))
	a.agent.ShowServers(func() { a.ui.SetCommands(commandItems(a.commands())) })
	a.agent.StartServers()
}

// mcp lists the servers, or shows, reconnects or logs in to one.
func (a *app) mcp(ctx context.Context, args string) error {
	if args == "" {
		a.listServers()
		return nil
	}
	verb, name := slash.CutWord(args)
	if _, err := a.server(args); err == nil || verb != "reconnect" && verb != "login" {
		return a.showServer(args)
	}
	if servers := a.agent.Servers(); name == "" && len(servers) == 1 {
		name = servers[0].Name
	}
	if _, err := a.server(name); err != nil {
		return err
	}
	entry, started := a.agent.Server(name)
	if !started {
		return fmt.Errorf("%s was never started, and /mcp says why; change its entry, and then start astralis again", name)
	}
	if verb == "login" {
		if err := a.loginToServer(ctx, name, entry); err != nil {
			return err
		}
	}
	a.agent.RestartServer(name)
	if err := a.awaitServer(ctx, name); err != nil {
		return err
	}
	if server, _ := a.server(name); server.State == mcp.Ready { // a failure has been shown
		a.ui.Done(name + " is " + stateOf(server) + ".")
	}
	return nil
}

// server returns the state of the named server, or an error that lists those there are.
func (a *app) server(name string) (mcp.Status, error) {
	var names []string
	for _, server := range a.agent.Servers() {
		if server.Name == name {
			return server, nil
		}
		names = append(names, server.Name)
	}
	if len(names) == 0 {
		return mcp.Status{}, errors.New("this chat has no MCP server; `astralis mcp add` adds one")
	}
	return mcp.Status{}, fmt.Errorf("use /mcp NAME, /mcp reconnect NAME or /mcp login NAME, where NAME is one of: %s", strings.Join(names, ", "))
}

// awaitServer waits until a server has started or failed, or the user stops waiting.
func (a *app) awaitServer(ctx context.Context, name string) error {
	ctx, done := a.ui.Busy(ctx, "Starting "+name)
	defer done()
	a.agent.AwaitServers(ctx, name)
	return ctx.Err()
}

func (a *app) listServers() {
	var rows [][2]string
	for _, server := range a.agent.Servers() {
		rows = append(rows, [2]string{server.Name, a.aboutServer(server)})
	}
	for _, name := range slices.Sorted(maps.Keys(a.env.WithheldServers())) {
		rows = append(rows, [2]string{name, "awaits trust; run `astralis trust`, and start astralis again"})
	}
	if len(rows) == 0 {
		a.ui.Note("This chat has no MCP server. `astralis mcp add` adds one.")
		return
	}
	a.table("MCP servers", rows)
	a.ui.Note("/mcp NAME lists a server's tools. There are also /mcp reconnect NAME and /mcp login NAME.")
}

func (a *app) showServer(name string) error {
	server, err := a.server(name)
	if err != nil {
		return err
	}
	var rows [][2]string
	for _, t := range server.Tools {
		rows = append(rows, [2]string{t.Name, clip.Line(t.Description, 100)})
	}
	for _, c := range promptCommands([]mcp.Status{server}) {
		rows = append(rows, [2]string{"/" + c.name, c.help})
	}
	a.table(name+": "+a.aboutServer(server), rows)
	return nil
}

// aboutServer returns a server's state, with any error on the lines below.
func (a *app) aboutServer(server mcp.Status) string {
	if server.Err == nil {
		return stateOf(server)
	}
	return stateOf(server) + "\n" + a.agent.Redact(server.Err.Error())
}

func stateOf(server mcp.Status) string {
	if server.State != mcp.Ready {
		return string(server.State)
	}
	state := "ready, with " + transcript.Count(len(server.Tools), "tool")
	if len(server.Prompts) > 0 {
		state += " and " + transcript.Count(len(server.Prompts), "prompt")
	}
	return state
}

func (a *app) loginToServer(ctx context.Context, name string, entry mcp.Server) error {
	ctx, done := a.ui.Busy(ctx, "Waiting for the browser")
	defer done()
	err := mcp.Login(ctx, entry, mcp.LoginOptions{Show: func(link string) {
		a.ui.Note("To log in to " + name + ", open this link in a browser on this machine:")
		a.ui.Show(func(t *transcript.Transcript) { t.Verbatim(link) })
		a.ui.Note("If the browser is on another machine, run `astralis mcp login " + name + "` in a shell.")
	}})
	if err != nil {
		return err
	}
	return a.env.TrustSignIn(name)
}

// serverAsker puts the servers' questions to the user, one at a time.
func serverAsker(ui *console.Console) coder.ServerAsker {
	asking := make(chan struct{}, 1)
	return func(ctx context.Context, q mcp.Question) (answer mcp.Answer, _ error) {
		select {
		case asking <- struct{}{}:
			defer func() { <-asking }()
		case <-ctx.Done():
			return answer, ctx.Err()
		}
		asked, yes := ask.ServerQuestion(q)
		consent, err := ui.Ask(ctx, asked, "decline", console.Choice{Word: "yes", Meaning: yes})
		answer.Action = mcp.Decline
		if consent.Word == "yes" {
			answer, err = ask.FillIn(q, func(prompt string) (string, error) { return ui.Input(ctx, prompt) })
		}
		if errors.Is(err, console.ErrDismissed) {
			return mcp.Answer{Action: mcp.Cancel}, nil
		}
		return answer, err
	}
}
