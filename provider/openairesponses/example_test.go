package openairesponses_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

func ExampleNew() {
	provider := openairesponses.New(endpoint.Endpoint{BaseURL: "https://api.openai.com/v1", Model: "gpt-6.1-sol", APIKey: "your key", Reasons: true})

	info, err := provider.Describe(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.API)
	// Output: gpt-6.1-sol openai-responses
}
