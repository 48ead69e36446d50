package tui_test

import "testing"

func TestAFirstMessageBeginsANewConversation(t *testing.T) {
	u := newUser(t, "when apples\nsay red\nwhen pears\nsay green\nwhen\nsay purple")
	term := u.start("astralis", "about apples")
	term.see("❯ about apples", "red")
	term.settle()
	term.quit()

	term = u.start("astralis", "--", "pears")
	term.see("green")
	u.lastRequest("pears", "!apples")
	term.settle()
	term.quit()

	u.start("astralis", "--continue", "and plums").see("purple")
	u.lastRequest("pears", "and plums", "!apples")
}

func TestChatTakesOverATask(t *testing.T) {
	u := newUser(t, "when the task\n"+`call write {"path":"a.txt","content":"made"}`+"\nsay Written.\nwhen\nsay ok")
	u.start("astralis", "run", "do the task").exits(0)

	term := u.chat("--continue")
	term.see("Taking over task", "do the task", "Written.")
	term.turn("why so?", "ok")
	u.lastRequest("do the task", "a.txt", "Written.", "why so?")
	term.send("/undo")
	term.settle()
	term.quit()
	u.wantFile("a.txt", "made")

	// The task is where every thread of that conversation begins, after a restart too.
	term = u.chat()
	term.turn("once more", "ok")
	u.lastRequest("Written.", "once more", "!why so?")
	term.send("/new", "New conversation")
	term.turn("unrelated", "ok")
	term.send("/sessions", choosing, "a task to take over")
	term.send("do the task", "Taking over task")
	term.turn("from the list", "ok")
	u.lastRequest("Written.", "from the list", "!unrelated", "!once more")
	term.quit()

	replay := u.start("astralis", "replay", "last")
	replay.exits(0)
	replay.see("ok")
}

func TestATakenOverTaskIsShownWholeAndCanBeCompacted(t *testing.T) {
	u := newUser(t, "when the task\n"+`call write {"path":"a.txt","content":"made"}`+"\nsay Written.\nwhen\nsay ok")
	u.start("astralis", "run", "do the task,\nwhose text goes on for longer than any title may, and has a second line finale").exits(0)

	term := u.chat("--continue")
	term.see("finale", "Written.")
	term.send("/compact", "context cut")
	term.settle()
	term.turn("and now?", "ok")
	term.quit()
	u.start("astralis", "replay", "last").exits(0)
}
