package tui_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withImage writes a picture, lets the default model read such, and returns the picture as a request has it.
func (u *user) withImage(name string) (sent string) {
	var picture bytes.Buffer
	check(u.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	u.write(name, picture.String())
	u.write("../.config/astralis/astralis.config.json", strings.Replace(u.model.Config(), `"id": "m",`, `"id": "m", "images": true,`, 1))
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Bytes())
}

func TestADraggedImage(t *testing.T) {
	u := newUser(t, "say ok")
	u.width = 200
	sent := u.withImage("../Screen Shot.png")
	path := filepath.Join(u.home, "Screen Shot.png")
	term := u.chat("--model", "fake/free")
	term.press("look")
	term.paste(strings.ReplaceAll(path, " ", `\ `))
	term.see(`look @"` + path)
	term.send("", "fake/free is not known to read images", "Nothing was sent", `look @"`+path)
	term.press(ctrlC)
	term.turn("hello", "ok")
	term.send("/model fake/m")
	term.settle()
	term.paste("'" + path + "'")
	term.send("again", "Attached "+path+" (image, 1 KB)", "ok")
	term.settle()
	u.lastRequest(sent)

	// The journal has it from then on.
	check(t, os.Remove(path))
	term.send("/retry", "Took back", "Attached", "ok")
	term.settle()
	u.lastRequest(sent)
	term.quit()
	term = u.chat("--continue")
	term.turn("and now?", "ok")
	u.lastRequest(sent)
	term.quit()
	u.start("astralis", "replay", "last").exits(0)
}

func TestALinkOutOfTheWorkspaceIsNoYes(t *testing.T) {
	u := newUser(t, "say ok")
	sent := u.withImage("../private.png")
	check(t, os.Symlink("../private.png", filepath.Join(u.dir, "logo.png")))
	u.chat().turn("see @logo.png", "Did not attach logo.png", "ok")
	u.lastRequest("!" + sent)
}

func TestAPastedImage(t *testing.T) {
	const ctrlV = "\x16"
	u := newUser(t, "say ok")
	u.width = 200
	sent := u.withImage("../copied")
	u.write("../bin/osascript", "#!/bin/sh\nexit 1\n")
	u.write("../bin/wl-paste", "#!/bin/sh\ncat ~/clipboard\n")
	u.write("../added/wl-paste", "#!/bin/sh\nexit 1\n") // a command could have put it there
	added := filepath.Join(u.home, "added")
	u.env = append(u.env, "WAYLAND_DISPLAY=stand-in", "PATH="+added+":"+filepath.Join(u.home, "bin")+":"+os.Getenv("PATH"))
	term := u.chat("--add-dir", added)
	term.press(ctrlV)
	term.see("the clipboard has no image")
	check(t, os.Rename(filepath.Join(u.home, "copied"), filepath.Join(u.home, "clipboard")))
	term.press(ctrlV)
	term.see("1.png")
	term.send("what is it?", "1.png (image, 1 KB)", "ok")
	u.lastRequest(sent, "what is it?")
}

func TestRetryAndTheNamesOfHabit(t *testing.T) {
	u := newUser(t, "when first\nonce status 400 it is unwell\nsay mended\nwhen\nsay ok")
	term := u.chat()
	term.turn("first", "it is unwell")
	term.shows("!step ")
	term.send("/retry", "mended")
	term.send("/cost", "2 model calls")
	term.turn("/init be brief", "ok")
	u.lastRequest("first", "be brief", "Write AGENTS.md")
	term.send("/rewind", "Took back “/init be brief”")
	term.send("/clear")
	term.turn("/review main", "ok")
	u.lastRequest("Review a change", "!mended", `!"name":"edit"`)
	term.send("/clearr", "try /new")
}

func TestAWorkflowTakesTheModelOfTheFlag(t *testing.T) {
	u := newUser(t, "say A note on tides.")
	u.write("note.go", example(t, "approve-write"))
	term := u.chat("--model", "fake/free")
	term.send(`/run note.go {"topic":"tides","file":"notes/a.md"}`, "Save this as", asking)
	u.lastRequest(`"model":"free"`)
}
