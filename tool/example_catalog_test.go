package tool_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/tool"
)

func ExampleOnDemand() {
	type ticket struct {
		ID int `json:"id"`
	}
	closeTicket := tool.Func("tickets_close", "Close a ticket.", func(context.Context, ticket) (string, error) { return "closed", nil })
	tickets, err := tool.NewSet(tool.Policy{"tickets_close": tool.Unrestricted{}}, closeTicket)
	if err != nil {
		log.Fatal(err)
	}
	tools := tool.OnDemand(tool.Catalog{Groups: func() []tool.Group {
		return []tool.Group{{Name: "tickets", Prefix: "tickets_", Tools: tickets}}
	}})

	// An agent with these tools does the following by itself.
	fmt.Println(tools.Listing())
	name, args := tools.Interpret("call_tool", []byte(`{"name":"tickets_close","arguments":{"id":7}}`))
	fmt.Println(name, string(args))
	// Output:
	// Further tools, by group. Get one's definition from load_tools, and then use call_tool. This replaces any earlier list.
	// Group tickets has 1 tool. Each name begins with tickets_
	// close
	// tickets_close {"id":7}
}
