// Hello is a mod with two commands: /hello pins a greeting beneath the composer,
// and /hello-clear takes it away. Copy this folder into .astralis/mods to use it.
package main

import (
	"cmp"
	"context"

	"github.com/astralis-go/astralis/mod"
)

func greet(_ context.Context, chat mod.Chat, args string) error {
	name := cmp.Or(args, "world")
	chat.SetWidget("Hello, " + name + "!")
	chat.Notify("said hello to " + name)
	return nil
}

func unpin(_ context.Context, chat mod.Chat, _ string) error {
	chat.SetWidget()
	return nil
}

func main() {
	mod.Main(mod.Mod{Commands: []mod.Command{
		{Name: "hello", Help: "pin a greeting, for a name if you give one", Run: greet},
		{Name: "hello-clear", Help: "take the greeting away", Run: unpin},
	}})
}
