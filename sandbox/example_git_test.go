package sandbox_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/sandbox"
)

func ExampleCommand_git() {
	box, err := sandbox.New(sandbox.Config{Workspace: "."})
	if err != nil {
		log.Fatal(err)
	}
	exit, err := box.Run(context.Background(), sandbox.Command{Args: []string{"git", "commit", "-am", "Format"}, Git: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, move := range exit.Moved {
		fmt.Println(move.Ref, "is at", move.To)
	}
}
