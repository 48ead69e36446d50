package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

func ExampleSandbox_Run() {
	box, err := sandbox.New(sandbox.Config{Workspace: "."})
	if err != nil {
		log.Fatal(err)
	}
	exit, err := box.Run(context.Background(), sandbox.Command{Args: []string{"go", "vet", "./..."}, Stderr: os.Stderr})
	fmt.Println(exit.Code, err)
}

// A step gets a sandboxed shell through the bash tool.
func Example_bash() {
	box, err := sandbox.New(sandbox.Config{Workspace: ".", ReadOnly: []string{"~/fixtures"}})
	if err != nil {
		log.Fatal(err)
	}
	policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{"go test ./...", "git diff"}}}
	tools, err := tool.NewSet(policy, tool.Bash(box, tool.BashOptions{}))
	if err != nil {
		log.Fatal(err) // such as: bubblewrap is not installed
	}
	fmt.Println(tools.Tools()[0].Name)
}

// The second command finds what the first has left in /tmp.
func ExampleWorld() {
	box, err := sandbox.New(sandbox.Config{Workspace: "."})
	if err != nil {
		log.Fatal(err)
	}
	world := sandbox.NewWorld(box)
	defer world.Close()
	for _, script := range []string{"go test ./... >/tmp/test.log", "grep FAIL /tmp/test.log"} {
		command := sandbox.Command{Args: []string{"sh", "-c", script}, Stdout: os.Stdout}
		if _, err := world.Run(context.Background(), command); err != nil {
			log.Print(err)
		}
	}
}
