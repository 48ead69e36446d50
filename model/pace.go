package model

// A Pace is how fast a provider may be called, over all its models. Zero is no limit.
type Pace struct {
	RequestsPerMinute int `json:"requestsPerMinute,omitempty"`
	// TokensPerMinute counts prompts and replies together.
	TokensPerMinute int `json:"tokensPerMinute,omitempty"`
}
