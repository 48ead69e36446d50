package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// pairCalls gives each call an id that is unique and that the server takes, and one
// result straight after its message. A result that answers no call there is sent
// in the user's role. It changes the content of the history.
func pairCalls(history []model.Message, shortIDs bool) []model.Message {
	out := make([]model.Message, 0, len(history))
	ids := callIDs{short: shortIDs, used: map[string]int{}}
	for len(history) > 0 {
		var asking model.Content
		if history[0].Role != model.RoleTool {
			asking = history[0].Content
			out = append(out, history[0])
			history = history[1:]
		}
		count := 0
		for count < len(history) && history[count].Role == model.RoleTool {
			count++
		}
		results := history[:count]
		history = history[count:]

		for i, b := range asking {
			if b.Type == model.ToolCall {
				var result model.Message
				result, results = takeResult(results, b)
				result.CallID = ids.next(b.ID)
				result.Tool = b.Name
				asking[i].ID = result.CallID
				out = append(out, result)
			}
		}
		for _, stray := range results {
			content := append(model.TextContent("["+stray.Tool+" returned:] "), stray.Content...)
			out = append(out, model.Message{Role: model.RoleUser, Content: content})
		}
	}
	return out
}

// takeResult removes a call's result from the list, or makes one up that says there is none.
func takeResult(results []model.Message, call model.Block) (result model.Message, rest []model.Message) {
	i := slices.IndexFunc(results, func(m model.Message) bool { return m.CallID == call.ID })
	if i < 0 {
		return model.Message{Role: model.RoleTool, IsError: true, Content: model.TextContent("No result was recorded.")}, results
	}
	result = results[i]
	copy(results[1:], results[:i])
	return result, results[1:]
}

// callIDs renames calls in the same way in every request, which keeps a prompt cache warm.
type callIDs struct {
	short bool           // the server takes only nine letters and digits
	used  map[string]int // how many calls have had each id
}

// next returns the id to send for a call: its own if that fits and is new, or else a hash.
func (c *callIDs) next(id string) string {
	name := id
	for c.used[name] > 0 || !c.fits(name) {
		sum := sha256.Sum256(fmt.Append(nil, name, c.used[name], ""))
		c.used[name]++
		name = hex.EncodeToString(sum[:])[:9]
	}
	c.used[name]++
	return name
}

func (c *callIDs) fits(id string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if c.short {
		return len(id) == 9 && strings.Trim(id, plain) == ""
	}
	return id != "" && len(id) <= 40 && strings.Trim(id, plain+"_-") == ""
}
