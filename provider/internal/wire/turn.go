package wire

import "github.com/astralis-go/astralis/model"

// A Turn is a message of a protocol whose roles must alternate. B is its kind of block.
type Turn[B any] struct {
	Role    model.Role `json:"role"`
	Content []B        `json:"content"`
}

// AppendTurn adds content to the last turn if that has the same role, so that
// the results of one reply share a message. It adds no empty turn.
func AppendTurn[B any](turns []Turn[B], role model.Role, content []B) []Turn[B] {
	if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
		turns[last].Content = append(turns[last].Content, content...)
	} else if len(content) > 0 {
		turns = append(turns, Turn[B]{role, content})
	}
	return turns
}
