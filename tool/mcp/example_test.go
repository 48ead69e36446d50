package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

func ExampleConnect() {
	ctx := context.Background()
	tickets := serveTickets()
	defer tickets.Close()

	conn, err := mcp.Connect(ctx, map[string]mcp.Server{"tickets": {URL: tickets.URL}})
	if err != nil {
		log.Print(err) // any other servers are still usable
	}
	defer conn.Close()
	chosen, err := conn.Select("mcp__tickets__search")
	if err != nil {
		log.Fatal(err)
	}
	policy := tool.Policy{
		"mcp__tickets__search": tool.PatternRule{Arg: "query", Patterns: []string{`[\w ]{1,80}`}},
	}
	tools, err := tool.NewSet(policy, chosen...)
	if err != nil {
		log.Fatal(err)
	}

	result, err := tools.Tools()[0].Run(ctx, tool.Call{Args: []byte(`{"query":"printer"}`)})
	fmt.Println(result.Text, err)
	// Output: 2 tickets mention printer <nil>
}

func ExampleStart() {
	tickets := serveTickets()
	defer tickets.Close()

	conn := mcp.Start(map[string]mcp.Server{"tickets": {URL: tickets.URL, Drop: []string{"*_archive"}}}, mcp.Options{})
	defer conn.Close()
	// Other work can go on here.
	if err := conn.Wait(context.Background()); err != nil {
		log.Print(err)
	}
	for _, server := range conn.Servers() {
		fmt.Println(server.Name, server.State, len(server.Tools))
	}
	// Output: tickets ready 1
}

func ExampleLogin() {
	tickets := serveTickets()
	defer tickets.Close()

	err := mcp.Login(context.Background(), mcp.Server{URL: tickets.URL}, mcp.LoginOptions{
		Show:   func(link string) { fmt.Println("Sign in at", link) },
		Pasted: os.Stdin,
	})
	fmt.Println(err)
	// Output: the server asks for no login
}

func serveTickets() *httptest.Server {
	type search struct {
		Query string `json:"query"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "tickets"}, nil)
	for _, name := range []string{"search", "search_archive"} {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, in search) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "2 tickets mention " + in.Query}}}, nil, nil
		})
	}
	return httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
}
