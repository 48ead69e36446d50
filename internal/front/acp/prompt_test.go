package acp_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func TestAnImageIsSentAndKept(t *testing.T) {
	e, u := start(t)
	var picture bytes.Buffer
	equal(t, fmt.Sprint(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))), "<nil>")
	data := base64.StdEncoding.EncodeToString(picture.Bytes())
	block := sdk.ImageBlock(data, "image/jpeg") // its bytes say what it is
	contains(t, e.send(block), "fake/m is not known to read images", "Nothing was sent")
	contains(t, e.send(sdk.ImageBlock("AAAA", "image/png")), "-32602", "not a PNG")
	contains(t, e.send(sdk.ImageBlock("%", "image/png")), "-32602", "not base64")
	contains(t, e.send(sdk.AudioBlock("AAAA", "audio/wav")), "-32602", "not sound")
	equal(t, fmt.Sprint(len(u.Model.Requests())), "0")

	configure(t, u, "m", `"images": true`)
	e.open()
	damaged := base64.StdEncoding.EncodeToString(picture.Bytes()[:40])
	contains(t, e.send(sdk.ImageBlock(damaged, "image/png")), "can't be decoded", "Nothing was sent")
	equal(t, e.send(sdk.TextBlock("what is this?"), block), "end_turn")
	contains(t, lastRequest(u), "data:image/png;base64,"+data)

	e.server.Close()
	again := newEditor(t, u)
	_, err := again.load(e.session, u.Dir)
	contains(t, fmt.Sprint(again.shown("user_message_chunk", "content"), err), "what is this?", data, "<nil>")
	for _, prompt := range []string{"/retry", "and now?"} {
		again.prompt(prompt, "end_turn")
		equal(t, fmt.Sprint(strings.Count(lastRequest(u), data)), "1")
	}
	u.Run("astralis", "replay", string(e.session))
}

func TestALinkedFileIsAttachedUnlessItHoldsSecrets(t *testing.T) {
	e, u := start(t)
	u.Write("my notes.txt", "first\nsecond\nthird\n")
	u.Write(".env", "PASSWORD=hunter2hunter2\n")
	link := func(name string) sdk.ContentBlock { return sdk.ResourceLinkBlock("", "file://"+u.Dir+"/"+name) }
	equal(t, e.send(link("my%20notes.txt#L2:2"), link(".env"), link("")), "end_turn")
	contains(t, lastRequest(u), "second", "list.txt")
	lacks(t, lastRequest(u), "third", "hunter2")
	contains(t, e.said(), "my notes.txt:2-2 (1 line)")
}
