package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/tool/mcp"
)

// checkMCP reports on each MCP server, and on what was passed over. It contacts
// none that awaits trust, and none at all if offline.
func checkMCP(ctx context.Context, env *setup.Env, offline bool) (checks []provider.Check) {
	for _, server := range env.Servers(ctx, offline) {
		if server.State != setup.AwaitsTrust { // checkConfig reports those
			checks = append(checks, checkServer(server))
		}
	}
	for _, source := range slices.Concat(env.PassedOver(), env.PersonalServers()) {
		checks = append(checks, provider.NewCheck("mcp", provider.OK, "passed over in "+source.Path+": "+source.Why, source.Fix))
	}
	return checks
}

func checkServer(s setup.ServerReport) provider.Check {
	id := "mcp." + s.Name
	switch {
	case s.State == mcp.Failed:
		return provider.NewCheck(id, provider.Fail, s.Problem, s.Fix)
	case s.Problem != "":
		return warned(id, s.Problem, s.Fix)
	}
	return passed(id, fmt.Sprintf("%s, from %s", s.Summary(), s.File))
}
