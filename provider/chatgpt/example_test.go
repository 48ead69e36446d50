package chatgpt_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func ExampleAccount_Login() {
	// The zero Options are the user's own. These point at a stand-in for OpenAI.
	issuer := chatgpttest.NewServer()
	defer issuer.Close()
	dir, err := os.MkdirTemp("", "chatgpt")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	account, err := chatgpt.Open(chatgpt.Options{Dir: dir, Server: issuer.URL})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	who, err := account.Login(ctx, chatgpt.LoginOptions{Show: func(link string) {
		if err := chatgpttest.Browse(link); err != nil { // a real program prints the link
			log.Fatal(err)
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	models, err := account.Models(ctx)
	if err != nil {
		log.Fatal(err)
	}
	info, err := account.Provider(models[0]).Describe(ctx, "")
	fmt.Println(who, info.Name, err)
	// Output: ada@example.com chatgpt/gpt-plan <nil>
}
