package provider

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
)

// address returns the provider's base URL: the first of its own whose variables are all set.
func (b *builtin) address() (string, error) {
	templates := slices.Concat([]string{b.url}, b.altURLs)
	var unset error
	for _, template := range templates {
		urls, _, err := config.Expand(map[string]string{b.name: template})
		if err == nil {
			return azureBase(urls[b.name]), nil
		}
		unset = err
	}
	if len(templates) > 1 {
		return "", fixedBy("export one of "+strings.Join(variablesIn(templates), ", "), "the provider %q has no address", b.name)
	}
	return "", failf("the provider %v", unset)
}

// variablesIn returns the names of the variables that the templates use.
func variablesIn(templates []string) (names []string) {
	os.Expand(strings.Join(templates, " "), func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

// azureDomains are those of Azure's model resources, in its public and sovereign clouds.
var azureDomains = []string{
	".openai.azure.com", ".cognitiveservices.azure.com", ".ai.azure.com", ".api.cognitive.microsoft.com",
	".openai.azure.us", ".cognitiveservices.azure.us", ".openai.azure.cn", ".cognitiveservices.azure.cn",
}

// azureBase returns the base URL of the Azure resource that an address is in. The portal
// shows a resource by its host, by a project in it, or by a whole request to one deployment.
// Any other address is returned as it is.
func azureBase(address string) string {
	whole := address
	if !strings.Contains(address, "://") {
		whole = "https://" + address
	}
	parsed, err := url.Parse(whole)
	if err != nil || !isPortalPath(strings.TrimRight(parsed.Path, "/")) {
		return address // if it is bad, the call says so
	}
	for _, domain := range azureDomains {
		if strings.HasSuffix(strings.ToLower(parsed.Hostname()), domain) {
			return "https://" + parsed.Host + "/openai/v1"
		}
	}
	return address
}

// isPortalPath reports whether Azure's portal shows such a path. Any other may be a base
// URL in its own right, as /anthropic is.
func isPortalPath(path string) bool {
	isRequest := strings.HasSuffix(path, "/responses") || strings.HasSuffix(path, "/chat/completions")
	return isRequest || strings.HasPrefix(path, "/api/projects/") || slices.Contains([]string{"", "/openai", "/openai/v1"}, path)
}

// subscriptionVariable is where other tools keep a Claude subscription's token. It is read only to say that it can't be used.
const subscriptionVariable = "ANTHROPIC_OAUTH_TOKEN"

// refuseKey returns an error if the provider's key is a Claude subscription's token. An OAuth
// token in ANTHROPIC_AUTH_TOKEN may be a Console account's, so that is left to the server.
func (b *builtin) refuseKey() error {
	name := b.key()
	isPasted := name == "ANTHROPIC_API_KEY" && claude.IsOAuthToken(getenv(name))
	if name != subscriptionVariable && !isPasted {
		return nil
	}
	return &model.Error{
		Kind:    model.Auth,
		Message: name + " holds a Claude subscription's token, which is not for use with the API",
		Fix:     "set ANTHROPIC_API_KEY to " + claude.APIKeyAdvice,
	}
}
