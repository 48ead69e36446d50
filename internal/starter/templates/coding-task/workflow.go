// This workflow plans a change to the Go project in the working folder, has an
// agent make it, and has a second model check the result.
package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// verifierModel, as "provider/model-id", checks the change. Left empty it is the
// model that made the change, which is a poor judge: name a stronger one.
const verifierModel = ""

// Commands may write only to the workspace, and have no network.
var confinement = sandbox.Config{Workspace: "."}

type Input struct {
	Task string `json:"task" jsonschema:"minLength=1"`
}

type Output struct {
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changedFiles"`
	Findings     []string `json:"findings"`
}

type Plan struct {
	Steps []string `json:"steps" jsonschema:"minItems=1"`
	Files []string `json:"files"`
}

type Outcome struct {
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changedFiles"`
}

// policy lists all that the agent may do. Whatever it leaves out is refused.
func policy() tool.Policy {
	look := tool.PathRule{Root: confinement.Workspace, Allow: []string{"**"}, AskFirst: tool.IsSecret}
	change := tool.PathRule{
		Root:  confinement.Workspace,
		Allow: []string{"**/*.go", "**/testdata/**", "src/**", "test/**"},
		Deny:  []string{"workflow.go", "workflow_test.go", "vendor"},
	}
	return tool.Policy{
		"read": look, "ls": look, "edit": change, "write": change,
		"bash": tool.CommandRule{Patterns: []string{`go (build|vet|test) \./\.\.\.`, `git (status|diff)( --stat)?`, `ls( -la?)?( [\w/.]+)?`}},
	}
}

var workflow = astralis.Define("coding-task", func(ctx context.Context, in Input) (Output, error) {
	box, err := sandbox.New(confinement)
	if err != nil {
		return Output{}, err
	}
	bash := tool.Bash(box, tool.BashOptions{Timeout: 10 * time.Minute}) // the first build there starts cold
	tools, err := tool.NewSet(policy(), tool.Read(), tool.Ls(), tool.Edit(), tool.Write(), bash)
	if err != nil {
		return Output{}, err
	}

	plan, err := astralis.Infer[Plan](ctx, "plan", astralis.Ask{
		System: "You are a Go programmer who thinks before typing.",
		Prompt: "List the few steps that this task takes, and the files that it probably involves.\n\n" + in.Task,
	})
	if err != nil {
		return Output{}, err
	}

	outcome, err := astralis.Agent[Outcome](ctx, "implement", astralis.Ask{
		System: "Read before you edit, and change as little as you can. Finish once `go test ./...` passes, and list each file that you changed.",
		Prompt: fmt.Sprintf("%s\n\nA plan, made without seeing the code:\n- %s", in.Task, strings.Join(plan.Steps, "\n- ")),
	}, astralis.Loop{Tools: tools, MaxTurns: 12, OnToolError: astralis.ReportErrors})
	if err != nil {
		return Output{}, err
	}

	// The verifier is shown the files as they are, so it need not take the agent's word.
	var evidence strings.Builder
	for _, file := range outcome.ChangedFiles {
		content, err := astralis.Tool(ctx, tools, "read", map[string]string{"path": file})
		if err != nil {
			return Output{}, err
		}
		fmt.Fprintf(&evidence, "<file path=%q>\n%s\n</file>\n", file, content.Text)
	}
	if evidence.Len() == 0 {
		evidence.WriteString("No file was changed.")
	}
	findings, err := astralis.Verify(ctx, "verify-change", astralis.Check{
		Model:    verifierModel,
		Claim:    fmt.Sprintf("These files carry out the task %q. Their author says: %s", in.Task, outcome.Summary),
		Evidence: evidence.String(),
	})
	return Output{Summary: outcome.Summary, ChangedFiles: outcome.ChangedFiles, Findings: findings}, err
})

func main() { astralis.Main(workflow) }
