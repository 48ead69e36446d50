package bedrock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/provider/bedrock"
	"github.com/astralis-go/astralis/provider/endpoint"
)

func ExampleNew() {
	provider := bedrock.New(endpoint.Endpoint{Model: "eu.anthropic.claude-sonnet-5-5"}, "eu-west-1")

	info, err := provider.Describe(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.API)
	// Output: eu.anthropic.claude-sonnet-5-5 bedrock-converse-stream
}
