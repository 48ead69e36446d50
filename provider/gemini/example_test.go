package gemini_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
)

func ExampleNew() {
	provider := gemini.New(endpoint.Endpoint{BaseURL: "https://generativelanguage.googleapis.com/v1beta", Model: "gemini-3.7-flash", APIKey: "your key"})

	info, err := provider.Describe(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.API)
	// Output: gemini-3.7-flash google-generative-ai
}
