package claude

import "strings"

// APIKeyAdvice says what to use in place of a subscription's token.
const APIKeyAdvice = "an API key from https://platform.claude.com/settings/keys"

// IsOAuthToken reports whether key comes from signing in to Anthropic. The API takes
// such a token from a Console account, but not from a Claude subscription, and the two look alike.
func IsOAuthToken(key string) bool { return strings.HasPrefix(key, "sk-ant-oat") }
