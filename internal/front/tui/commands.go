package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/suggest"
)

// A command is what a slash and a name stand for.
type command struct {
	// args is in brackets if they can be left out, and empty if there are none.
	name, args, help string
	run              func(s *session, ctx context.Context, args string) error
	// aside lets it run during a turn. Others wait in the queue.
	aside bool
}

func builtinCommands() []command {
	return []command{
		{name: "help", help: "list the commands", run: (*session).help, aside: true},
		{name: "model", args: "[NAME]", help: "choose the model, and remember it", run: (*session).pickModel},
		{name: "mode", args: "[MODE]", help: "choose what the model may do unasked", run: (*session).pickMode, aside: true},
		{name: "new", help: "start a new conversation", run: (*session).newChat},
		{name: "sessions", args: "[ID]", help: "switch to another conversation", run: (*session).switchChat},
		{name: "diff", help: "show what this conversation has changed", run: (*session).diff},
		{name: "undo", help: "take back the last turn's files and messages", run: (*session).undo},
		{name: "redo", help: "reverse the last /undo", run: (*session).redo},
		{name: "context", help: "show what fills the model's context", run: (*session).contextUse},
		{name: "compact", args: "[FOCUS]", help: "have the model summarize the conversation, to free its context", run: (*session).compact},
		{name: "session", help: "show this conversation's size and cost", run: (*session).describe},
		{name: "resume", args: "[ID]", help: "the same as /sessions", run: (*session).switchChat},
		{name: "fork", help: "copy this conversation, up to a turn", run: (*session).fork},
		{name: "tree", help: "go on from any turn, on any branch", run: (*session).tree},
		{name: "export", args: "[FILE]", help: "save this conversation as Markdown", run: (*session).export},
		{name: "run", args: "FILE [JSON]", help: "run a workflow", run: (*session).runWorkflow},
		{name: "steps", help: "list the steps of the last /run", run: (*session).steps},
		{name: "journal", help: "show the journal's path and last events", run: (*session).journalTail},
		{name: "reasoning", args: "[LEVEL]", help: "choose how hard the model thinks", run: (*session).pickReasoning, aside: true},
		{name: "login", help: "sign in with ChatGPT", run: (*session).login},
		{name: "settings", args: "[NAME]", help: "show or change your settings", run: (*session).settings},
		{name: "hotkeys", help: "list the keys", run: (*session).hotkeys, aside: true},
		{name: "quit", help: "exit", run: (*session).quit, aside: true},
		{name: "exit", help: "the same as /quit", run: (*session).quit, aside: true},
	}
}

// commands returns the built-in ones, and then those of mods.
func (s *session) commands() []command {
	all := builtinCommands()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.offer.Commands {
		all = append(all, command{name: c.Name, args: "[TEXT]", help: c.Help, run: func(s *session, ctx context.Context, args string) error {
			ctx, done := s.busy(ctx, "Running /"+c.Name)
			defer done()
			return cmp.Or(c.Run(ctx, args), ctx.Err())
		}})
	}
	return all
}

func commandItems(commands []command) (items []menu.Item) {
	for _, c := range commands {
		item := menu.Item{Label: "/" + c.name, Detail: c.help, Value: "/" + c.name}
		if c.args != "" && c.args[0] != '[' {
			item.Value += " "
		}
		items = append(items, item)
	}
	return items
}

// parseCommand does not take a message that starts with a path for a command.
func parseCommand(message string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimRight(message, " \n"), "/")
	name, args = cutWord(rest)
	return strings.ToLower(name), args, ok && !strings.ContainsAny(name, "/.*")
}

// cutWord cuts text at its first white space.
func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return strings.TrimSuffix(text, rest), strings.TrimSpace(rest)
}

func findCommand(commands []command, name string) (command, bool) {
	at := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if at < 0 {
		return command{}, false
	}
	return commands[at], true
}

func (s *session) runCommand(ctx context.Context, name, args string) error {
	if _, known := findCommand(s.commands(), name); !known {
		if err := s.awaitMods(ctx); err != nil {
			return err
		}
	}
	commands := s.commands()
	c, known := findCommand(commands, name)
	if !known {
		var names []string
		for _, c := range commands {
			names = append(names, c.name)
		}
		return fmt.Errorf("there is no command /%s; try /%s, or start with a space to send it as a message", name, cmp.Or(suggest.Nearest(name, names), "help"))
	}
	if c.args == "" && args != "" {
		return fmt.Errorf("/%s takes nothing after it", name)
	}
	return c.run(s, ctx, args)
}

// runAside starts a command that need not wait for the turn that is running.
func (s *session) runAside(message string) bool {
	name, args, isCommand := parseCommand(message)
	c, _ := findCommand(builtinCommands(), name)
	ctx := s.running.Load()
	if !isCommand || !c.aside || ctx == nil {
		return false
	}
	s.aside.Go(func() { s.report(s.runCommand(*ctx, name, args)) })
	return true
}

func (s *session) quit(context.Context, string) error {
	s.ui.Exit()
	return nil
}

// table prints labels and their values, in two columns.
func (s *session) table(title string, rows [][2]string) {
	s.ui.Show(func(t *transcript.Transcript) { t.Table(title, rows) })
}

func (s *session) help(context.Context, string) error {
	var rows [][2]string
	for _, c := range s.commands() {
		rows = append(rows, [2]string{strings.TrimSpace("/" + c.name + " " + c.args), c.help})
	}
	s.table("Commands", append(rows, [2]string{"@", "name a file in a message"}))
	return nil
}

func (s *session) hotkeys(context.Context, string) error {
	var rows [][2]string
	for _, b := range s.keys {
		rows = append(rows, [2]string{cmp.Or(strings.Join(b.Keys, ", "), "none"), fmt.Sprintf("%s (%s)", b.Help, b.Action)})
	}
	s.table("Keys", rows)
	s.ui.Note("To change one: astralis settings add keys editor=ctrl+e")
	return nil
}
