package tui_test

import "testing"

func TestAChatInASubfolderHasTheProjectsModsAndServers(t *testing.T) {
	u := newUser(t, "say ok")
	u.write(".git/keep", "")
	u.write("sub/keep", "")
	u.write(".astralis/mods/hello/main.go", example(t, "mods/hello"))
	u.write(".mcp.json", `{"mcpServers":{"theirs":{"command":"sh","args":["-c","echo yes >started"]}}}`)
	u.width = 200
	term := u.start("sh", "-c", "cd sub && exec astralis")
	term.see("Trust this project?", ".astralis/mods", "with all of your rights", ".mcp.json:theirs", "outside the sandbox", asking)
	u.wantFile("started", "")
	term.send("yes", "Loading the mod")
	term.until("the server has started", func() bool { return u.file("started") == "yes\n" })
	term.send("/hello Ada", "Hello, Ada!")
	term.quit()
}
