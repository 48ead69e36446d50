package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

func ExampleStart() {
	box, err := sandbox.New(sandbox.Config{Workspace: ".", Proxied: true})
	if err != nil {
		log.Fatal(err)
	}
	world := sandbox.NewWorld(box)
	defer world.Close()

	gate := &proxy.Gate{Allowed: func() []proxy.Host { return []proxy.Host{{Name: "registry.npmjs.org"}} }}
	p, err := proxy.Start(world, gate, func(err error) { log.Print(err) })
	if err != nil {
		log.Print(err)
		return
	}
	defer p.Close()
	exit, err := world.Run(context.Background(), sandbox.Command{Args: []string{"npm", "install"}, Env: p.Env(), Stdout: os.Stdout})
	fmt.Println(exit.Code, err)
}

func ExampleGate() {
	gate := &proxy.Gate{Decide: func(_ context.Context, request proxy.Request) error {
		if request.Host.Name != "docs.example" {
			return errors.New("only the docs may be read")
		}
		return nil
	}}
	client := &http.Client{Transport: gate}
	response, err := client.Get("https://other.example/")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	// Output: Get "https://other.example/": other.example:443 was refused: only the docs may be read
}
