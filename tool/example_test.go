package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/tool"
)

func ExampleNewSet() {
	everything := tool.PathRule{Root: ".", Allow: []string{"**"}, Deny: []string{"secrets"}}
	policy := tool.Policy{
		"read": everything,
		"grep": everything,
		"edit": tool.PathRule{Root: ".", Allow: []string{"src/**", "test/**"}},
	}
	tools, err := tool.NewSet(policy, tool.Read(), tool.Grep(), tool.Edit())
	if err != nil {
		log.Fatal(err)
	}

	_, err = tools.Admit("read", json.RawMessage(`{"path": "secrets/token"}`))
	fmt.Println(err)
	// Output: read was refused: the path "secrets/token" is excluded by the policy
}

func ExampleFunc() {
	type Lookup struct {
		Order string `json:"order" jsonschema:"description=Such as A-1234"`
	}
	status := tool.Func("order_status", "Say where an order is.", func(_ context.Context, in Lookup) (string, error) {
		return in.Order + " has shipped", nil
	})
	status.Repeatable = true
	policy := tool.Policy{"order_status": tool.PatternRule{Arg: "order", Patterns: []string{`A-\d{4}`}}}
	tools, err := tool.NewSet(policy, status)
	if err != nil {
		log.Fatal(err)
	}

	// A workflow would pass the set to an Agent or Tool step, which does this.
	call, err := tools.Admit("order_status", json.RawMessage(`{"order": "A-0042"}`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := call.Tool.Run(context.Background(), tool.Call{Args: call.Args})
	fmt.Println(result.Text, err)
	// Output: A-0042 has shipped <nil>
}

func ExamplePolicy_Check() {
	policy := tool.Policy{"bash": tool.CommandRule{
		Commands: []string{"git status", "head"},
		Patterns: []string{`git (diff|log)( --stat)?`},
	}}
	fmt.Println(policy.Check("bash", map[string]any{"command": "git log --stat | head"}))
	fmt.Println(policy.Check("bash", map[string]any{"command": "git status && git clean -fd"}))
	// Output:
	// <nil>
	// bash was refused: "git clean -fd" is not an allowed command; those are ["git status" "head" "git (diff|log)( --stat)?"]
}

func ExampleAll() {
	rule := tool.All(
		tool.PathRule{Root: ".", Allow: []string{"**"}, AskFirst: tool.IsSecret},
		tool.RuleFunc(func(r tool.Request) tool.Decision {
			if r.Path == "go.mod" {
				return tool.Ask("Change the dependencies?")
			}
			return tool.Allow()
		}),
	)
	tools, err := tool.NewSet(tool.Policy{"write": rule}, tool.Write())
	if err != nil {
		log.Fatal(err)
	}

	call, _ := tools.Admit("write", json.RawMessage(`{"path": "./go.mod", "content": ""}`))
	fmt.Println(call.Question)
	// Output: Change the dependencies?
}

func ExampleRequest_Context() {
	type roleKey struct{}
	policy := tool.Policy{"refund": tool.RuleFunc(func(r tool.Request) tool.Decision {
		if r.Context().Value(roleKey{}) == "manager" {
			return tool.Allow()
		}
		return tool.Ask("Refund this order?")
	})}

	manager := context.WithValue(context.Background(), roleKey{}, "manager")
	fmt.Println(policy.CheckContext(manager, "refund", struct{}{}))
	fmt.Println(policy.Check("refund", struct{}{}))
	// Output:
	// <nil>
	// refund was refused: it needs a person's yes: Refund this order?
}

func ExampleJoin() {
	rule := tool.PathRule{Root: ".", Allow: []string{"**"}}
	looking, _ := tool.NewSet(tool.Policy{"ls": rule, "find": rule}, tool.Ls(), tool.Find())
	changing, _ := tool.NewSet(tool.Policy{"edit": rule}, tool.Edit())

	both, _ := tool.Join(looking, changing)
	for _, t := range both.Tools() {
		fmt.Println(t.Name)
	}
	// Output:
	// ls
	// find
	// edit
}
