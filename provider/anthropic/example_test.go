package anthropic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/provider/anthropic"
	"github.com/astralis-go/astralis/provider/endpoint"
)

func ExampleNew() {
	provider := anthropic.New(endpoint.Endpoint{BaseURL: "https://api.anthropic.com", Model: "claude-sonnet-5-5", APIKey: "your key"})

	info, err := provider.Describe(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.StructuredOutput)
	// Output: claude-sonnet-5-5 tool-auto
}
