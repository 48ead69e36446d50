package openaichat_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/openaichat"
)

func ExampleNew() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer server.Close()

	llama := openaichat.New(endpoint.Endpoint{BaseURL: server.URL + "/v1", Model: "tiny"})

	request := &model.Request{Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent("Hi.")}}}
	reply, err := llama.Generate(context.Background(), request, func(model.Delta) {})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Content.Text())
	// Output: Hello.
}
