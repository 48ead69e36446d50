//go:build unix

package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/tool"
)

func ExampleJobs() {
	jobs := tool.NewJobs(nil)
	defer jobs.Close()
	bash := tool.AgentBash(".", nil, tool.AgentBashOptions{Jobs: jobs, Outside: func() bool { return true }})

	// An agent would be given bash and jobs.Tool(), and would make calls like these.
	ctx := context.Background()
	if _, err := bash.Run(ctx, tool.Call{Args: json.RawMessage(`{"command": "sleep 600", "background": true}`)}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(jobs.Running())
	result, err := jobs.Tool().Run(ctx, tool.Call{Args: json.RawMessage(`{"id": 1, "stop": true}`)})
	fmt.Println(err, result.Text)
	// Output:
	// [job 1 (sleep 600)]
	// <nil> [Job 1 was stopped.]
}
