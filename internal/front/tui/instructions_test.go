package tui_test

import "testing"

func TestCommandsFromFiles(t *testing.T) {
	u := newUser(t, "say ok")
	u.width = 120
	u.write("CLAUDE.md", "Root rule")
	u.write(".claude/settings.json", "{}")
	u.write(".claude/commands/git/fix.md", "Fix issue $ARGUMENTS now.")
	u.write(".claude/commands/spec.plan.md", "Plan it.")
	u.write(".claude/commands/help.md", "The project's help.")
	u.write("../.claude/CLAUDE.md", "Personal rule")
	u.write("../.claude/skills/ship/SKILL.md", "---\ndescription: Ships\ndisable-model-invocation: true\n---\nShip $0.")
	term := u.chat()
	term.see("are not sent to the model")
	term.send("/context", "Loaded", "3 commands: git:fix, help, spec.plan", "Left out", "permissions and hooks are not obeyed")
	term.send("/help", "/git:fix", "/project:help", "(yours) Ships")

	term.turn("/git:fix 12", "ok")
	u.lastRequest("Root rule", "Fix issue 12 now.", "!Personal rule", "!Ships")
	term.shows("!Fix issue 12")
	for typed, sent := range map[string]string{
		"/fix 13": "Fix issue 13 now.", "/spec.plan": "Plan it.", "/project:help": "The project's help.", "/ship it": "Ship it.", "/Notes.txt is a file": "/Notes.txt is a file",
	} {
		term.turn(typed, "ok")
		u.lastRequest(sent)
	}

	// A new file works at once, and is known by what was typed.
	u.write(".claude/commands/late.md", "Written late.")
	term.turn("/late again", "ok")
	u.lastRequest("Written late.")
	term.send("/undo", "Took back “/late again”")
	term.quit()

	u.write(".claude/commands/git/fix.md", "Changed since.")
	u.start("astralis", "replay", "last").see("ok", "journal: ")
}

func TestContextListsFilesOfMCPServers(t *testing.T) {
	u := newUser(t, "say ok")
	u.width = 120
	u.write(".mcp.json", `{"mcpServers": {"docs": {"command": "false"}}}`)
	term := u.start("astralis")
	term.see("Trust this project?", asking)
	term.send("no", "workspace", idle)
	term.send("/context", "Left out", `.mcp.json  its MCP servers ["docs"] await trust; if you mean it`)
}
