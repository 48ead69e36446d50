package forward_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/forward"
)

// This runs a dev server in the sandbox, and prints where a browser finds it.
func Example() {
	box, err := sandbox.New(sandbox.Config{Workspace: "."})
	if err != nil {
		log.Fatal(err)
	}
	world := sandbox.NewWorld(box)
	defer world.Close()
	forwarder := forward.New(world)
	_, err = world.Run(context.Background(), sandbox.Command{
		Args: []string{"npm", "run", "dev"},
		Listening: func(ports []int) {
			for _, port := range forwarder.Set(ports) {
				fmt.Println("open", port.URL())
			}
		},
	})
	if err != nil {
		log.Print(err)
	}
}
