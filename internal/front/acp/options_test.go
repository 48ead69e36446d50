package acp_test

import (
	"fmt"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

// choose sets an option, and returns all the values that then hold, or the error.
func (e *editor) choose(id sdk.SessionConfigId, value sdk.SessionConfigValueId) string {
	response, err := e.conn.SetSessionConfigOption(e.t.Context(), sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: e.session, ConfigId: id, Value: value},
	})
	if err != nil {
		return err.Error()
	}
	return chosen(response.ConfigOptions)
}

// configure adds fields to one of the user's models.
func configure(t *testing.T, u *clitest.User, id, fields string) {
	key := `"id": "` + id + `",`
	writeFile(t, u.Home, ".config/astralis/astralis.config.json", strings.Replace(u.Model.Config(), key, key+fields+",", 1))
}

func chosen(options []sdk.SessionConfigOption) string {
	return gjson.Get(asJSON(options), "#.currentValue").Raw
}

func TestThePickers(t *testing.T) {
	e, u := start(t, "--mode", "ask")
	configure(t, u, "free", `"reasoning": true, "supportsReasoningEffort": true`)
	e.open()
	equal(t, e.choose("model", "fake/free"), `["ask","fake/free","default"]`)
	equal(t, e.choose("mode", "read-only"), `["read-only","fake/free","default"]`)
	equal(t, e.choose("reasoning", "high"), `["read-only","fake/free","high"]`)
	contains(t, e.choose("model", "nobody/m"), "-32602", "nobody")
	contains(t, e.choose("reasoning", "furious"), "-32602", "the levels are")
	contains(t, e.choose("color", "red"), "-32602", "there is no option")
	e.prompt("hello", "end_turn")
	contains(t, lastRequest(u), `"model":"free"`, `"reasoning_effort":"high"`)

	e.server.Close()
	again := newEditor(t, u)
	loaded, err := again.load(e.session, u.Dir)
	equal(t, fmt.Sprint(chosen(loaded.ConfigOptions), err), `["read-only","fake/free","high"]<nil>`)
	contains(t, gjson.Get(asJSON(loaded.ConfigOptions), `#(category=="model").options`).Raw, `"fake/m"`, "$1 in, $10 out")

	again.prompt("/model fake/m", "end_turn")
	contains(t, again.shown("config_option_update", "configOptions.#.currentValue"), `"fake/m"`)
	again.prompt("hello", "end_turn")
	contains(t, lastRequest(u), `"model":"m"`)
	u.Run("astralis", "replay", string(e.session))

	again.open() // which inherits nothing
	again.prompt("/effort", "end_turn")
	contains(t, again.said(), "Reasoning: default", "/reasoning high")
}

func TestACPXChoosesAModelAndCallsACommand(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, script)
	writeFile(t, u.Dir, ".agents/commands/triage.md", "Triage number $1.")
	acpx := func(args ...string) string {
		return u.Run("acpx", append([]string{"--agent", "astralis acp", "--ttl", "1", "--format", "json"}, args...)...)
	}
	acpx("sessions", "new")
	defer acpx("sessions", "close")
	acpx("set", "model", "fake/free")
	contains(t, acpx("prompt", "/triage 7"), `"stopReason":"end_turn"`)
	contains(t, lastRequest(u), `"model":"free"`, "Triage number 7.")
}
