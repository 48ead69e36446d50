package chatgpt

import (
	"time"

	"github.com/astralis-go/astralis/internal/signin"
)

const loginCommand = "astralis login"

// A record is what is kept between runs. All but the tokens outlive a logout.
type record struct {
	HostID   string   `json:"hostId"`
	ClientID string   `json:"clientId,omitempty"`
	Identity Identity `json:"identity,omitzero"`
	// PlanRefused is set while the user has withheld the use of their plan.
	PlanRefused bool `json:"planRefused,omitempty"`
	// Lapsed is set if the tokens were lost other than by a logout.
	Lapsed bool    `json:"lapsed,omitempty"`
	Tokens *tokens `json:"tokens,omitempty"`
}

type tokens struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh"`
	Scope   string    `json:"scope"`
	Expiry  time.Time `json:"expiry"`
}

func store(path string) signin.File[record] {
	return signin.File[record]{Path: path, Command: loginCommand}
}
