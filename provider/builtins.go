package provider

import "sync"

// A builtin is a hosted provider that needs nothing but its key.
type builtin struct {
	name string
	// keys are the variables that may hold its key. The first that is set is used.
	keys []string
	// keyHeader carries the key, if not the protocol's usual header.
	keyHeader string
	// chain lists variables that show there are cloud credentials to use in place of a key.
	chain []string
	// url may name variables. If one of those is not set, altURLs are tried in turn.
	url     string
	altURLs []string
	// api is the protocol, unless a variant has another.
	api string
	// variants are for models that take another protocol or path. The first match applies.
	variants []variant
	// listsPrices is set if its own list of models has prices, for those that the catalog lacks.
	listsPrices bool
	// choice is the model to use when its key is found and no model is named. It is
	// empty where a key is often set for other ends, or no one model suits.
	choice string
}

// A variant applies to the models whose id starts with its prefix. Its path is added to the URL.
type variant struct{ prefix, api, path string }

// builtins is in order of preference, for when several keys are set.
var builtins = sync.OnceValue(func() []builtin {
	keys := func(names ...string) []string { return names }
	openCodeVariants := []variant{
		{"claude-", apiMessages, "/anthropic"}, {"gemini-", apiGemini, "/google/v1beta"},
		{"gpt-", apiResponses, "/openai/v1"}, {"grok-", apiResponses, "/openai/v1"}, {"muse-", apiResponses, "/openai/v1"},
		{"qwen", apiMessages, "/anthropic"}, {"", apiChat, "/openai/v1"},
	}
	const qwenURL, qwenChina = "https://token-plan.maas.qwencloudapi.com/compatible-mode/v1", "https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1"
	return []builtin{
		{name: "anthropic", keys: keys("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", subscriptionVariable), url: "https://api.anthropic.com", api: apiMessages, choice: "claude-sonnet-5-5"},
		{name: "openai", keys: keys("OPENAI_API_KEY"), url: "https://api.openai.com/v1", api: apiResponses, choice: "gpt-6.1-sol"},
		{name: "google", keys: keys("GEMINI_API_KEY", "GOOGLE_API_KEY"), url: "https://generativelanguage.googleapis.com/v1beta", api: apiGemini, choice: "gemini-3.7-flash"},
		{name: "openrouter", keys: keys("OPENROUTER_API_KEY"), url: "https://openrouter.ai/api/v1", api: apiChat, listsPrices: true, choice: "anthropic/claude-sonnet-5.5"},
		{name: "xai", keys: keys("XAI_API_KEY"), url: "https://api.x.ai/v1", api: apiResponses, choice: "grok-4.5"},
		{name: "deepseek", keys: keys("DEEPSEEK_API_KEY"), url: "https://api.deepseek.com", api: apiChat, choice: "deepseek-v4-pro"},
		{name: "mistral", keys: keys("MISTRAL_API_KEY"), url: "https://api.mistral.ai/v1", api: apiChat, choice: "mistral-large-latest"},
		{name: "groq", keys: keys("GROQ_API_KEY"), url: "https://api.groq.com/openai/v1", api: apiChat, choice: "openai/gpt-oss-120b"},
		{name: "cerebras", keys: keys("CEREBRAS_API_KEY"), url: "https://api.cerebras.ai/v1", api: apiChat, choice: "gpt-oss-120b"},
		{name: "moonshotai", keys: keys("MOONSHOT_API_KEY"), url: "https://api.moonshot.ai/v1", api: apiChat, choice: "kimi-k3"},
		{name: "moonshotai-cn", keys: keys("MOONSHOT_API_KEY"), url: "https://api.moonshot.cn/v1", api: apiChat},
		{name: "kimi-coding", keys: keys("KIMI_API_KEY"), url: "https://api.kimi.com/coding/v1", api: apiChat, choice: "kimi-for-coding"},
		{name: "zai", keys: keys("ZAI_API_KEY"), url: "https://api.z.ai/api/coding/paas/v4", api: apiChat, choice: "glm-5.3"},
		{name: "zai-coding-cn", keys: keys("ZAI_CODING_CN_API_KEY"), url: "https://open.bigmodel.cn/api/coding/paas/v4", api: apiChat, choice: "glm-5.3"},
		{name: "minimax", keys: keys("MINIMAX_API_KEY"), url: "https://api.minimax.io/anthropic", api: apiMessages, choice: "MiniMax-M3"},
		{name: "minimax-cn", keys: keys("MINIMAX_CN_API_KEY"), url: "https://api.minimaxi.com/anthropic", api: apiMessages, choice: "MiniMax-M3"},
		{name: "meta", keys: keys("META_API_KEY"), url: "https://api.meta.ai/v1", api: apiResponses},
		{name: "ant-ling", keys: keys("ANT_LING_API_KEY"), url: "https://api.ant-ling.com/v1", api: apiChat, choice: "Ling-3.2-flash"},
		{name: "qwen-token-plan", keys: keys("QWEN_TOKEN_PLAN_API_KEY"), url: qwenURL, api: apiChat, choice: "qwen3.8-max"},
		{name: "qwen-token-plan-individual", keys: keys("QWEN_TOKEN_PLAN_API_KEY"), url: qwenURL, api: apiChat},
		{name: "qwen-token-plan-cn", keys: keys("QWEN_TOKEN_PLAN_CN_API_KEY"), url: qwenChina, api: apiChat, choice: "qwen3.8-max"},
		{name: "qwen-token-plan-individual-cn", keys: keys("QWEN_TOKEN_PLAN_CN_API_KEY"), url: qwenChina, api: apiChat},
		{name: "xiaomi", keys: keys("XIAOMI_API_KEY"), url: "https://api.xiaomimimo.com/v1", api: apiChat, choice: "mimo-v2.6-pro"},
		{name: "xiaomi-token-plan-cn", keys: keys("XIAOMI_TOKEN_PLAN_CN_API_KEY"), url: "https://token-plan-cn.xiaomimimo.com/v1", api: apiChat, choice: "mimo-v2.6-pro"},
		{name: "xiaomi-token-plan-ams", keys: keys("XIAOMI_TOKEN_PLAN_AMS_API_KEY"), url: "https://token-plan-ams.xiaomimimo.com/v1", api: apiChat, choice: "mimo-v2.6-pro"},
		{name: "xiaomi-token-plan-sgp", keys: keys("XIAOMI_TOKEN_PLAN_SGP_API_KEY"), url: "https://token-plan-sgp.xiaomimimo.com/v1", api: apiChat, choice: "mimo-v2.6-pro"},
		{name: "together", keys: keys("TOGETHER_API_KEY"), url: "https://api.together.ai/v1", api: apiChat, choice: "zai-org/GLM-5.3"},
		{name: "baseten", keys: keys("BASETEN_API_KEY"), url: "https://inference.baseten.co/v1", api: apiChat, choice: "zai-org/GLM-5.3"},
		{name: "fireworks", keys: keys("FIREWORKS_API_KEY"), url: "https://api.fireworks.ai/inference/v1", api: apiChat, choice: "accounts/fireworks/models/kimi-k3"},
		{name: "nvidia", keys: keys("NVIDIA_API_KEY"), url: "https://integrate.api.nvidia.com/v1", api: apiChat, choice: "z-ai/glm-5.3-flash"},
		{name: "vercel-ai-gateway", keys: keys("AI_GATEWAY_API_KEY"), url: "https://ai-gateway.vercel.sh", api: apiMessages, choice: "anthropic/claude-sonnet-5.5"},
		{name: "opencode", keys: keys("OPENCODE_API_KEY"), url: "https://opencode.ai/inference", api: apiChat, variants: openCodeVariants, choice: "claude-sonnet-5-5"},
		{name: "opencode-go", keys: keys("OPENCODE_API_KEY"), url: "https://opencode.ai/inference/go", api: apiChat, variants: append([]variant{{"minimax-", apiMessages, "/anthropic"}}, openCodeVariants...)},
		{
			name: "github-copilot", keys: keys("COPILOT_GITHUB_TOKEN"), keyHeader: "Authorization", url: "https://api.individual.githubcopilot.com", api: apiChat,
			variants: []variant{{"claude-", apiMessages, ""}, {"gpt-4", apiChat, ""}, {"gpt-3", apiChat, ""}, {"gpt-", apiResponses, ""}, {"grok-", apiResponses, ""}, {"mai-", apiResponses, ""}},
			choice:   "claude-sonnet-5",
		},
		{
			name: "azure", keys: keys("AZURE_OPENAI_API_KEY"), keyHeader: "Api-Key", api: apiResponses, variants: []variant{{"deepseek-", apiChat, ""}},
			url: "${AZURE_OPENAI_BASE_URL}", altURLs: []string{"https://${AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com", "${AZURE_OPENAI_ENDPOINT}"},
		},
		{name: "google-vertex", keys: keys("GOOGLE_CLOUD_API_KEY"), chain: keys("GOOGLE_CLOUD_PROJECT"), api: apiVertex},
		{
			name: "amazon-bedrock", keys: keys("AWS_BEARER_TOKEN_BEDROCK"), api: apiBedrock,
			chain: keys("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_WEB_IDENTITY_TOKEN_FILE"),
		},
		{name: "huggingface", keys: keys("HF_TOKEN"), url: "https://router.huggingface.co/v1", api: apiChat},
		{name: "cloudflare-workers-ai", keys: keys("CLOUDFLARE_API_KEY"), url: "https://api.cloudflare.com/client/v4/accounts/${CLOUDFLARE_ACCOUNT_ID}/ai/v1", api: apiChat},
		{
			name: "cloudflare-ai-gateway", keys: keys("CLOUDFLARE_API_KEY"), keyHeader: "Cf-Aig-Authorization", api: apiChat,
			url:      "https://gateway.ai.cloudflare.com/v1/${CLOUDFLARE_ACCOUNT_ID}/${CLOUDFLARE_GATEWAY_ID}",
			variants: []variant{{"claude-", apiMessages, "/anthropic"}, {"gpt-", apiResponses, "/openai"}, {"", apiChat, "/compat"}},
		},
	}
})
