package chatgpttest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// Model is the first model that the account lists.
	Model = "gpt-plan"
	// Greeting is what every model says by default.
	Greeting = "Hello from your plan."
)

func (s *Server) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		ok := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		s.mu.Unlock()
		if !ok {
			reply(w, http.StatusUnauthorized, map[string]string{"detail": "Unauthorized"})
			return
		}
		next(w, r)
	}
}

func serveModels(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"models":[
		{"slug":%q,"display_name":"GPT Plan","visibility":"list","context_window":272000,
		 "supported_reasoning_levels":[{"effort":"low"},{"effort":"medium"},{"effort":"high"},{"effort":"ultra"}]},
		{"slug":"gpt-hidden","display_name":"Hidden","visibility":"hide"},
		{"slug":"gpt-mini","display_name":"GPT Mini","visibility":"list"}]}`, Model)
}

func (s *Server) responses(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body fails the checks
	if param := unsupported(gjson.ParseBytes(body)); param != "" {
		reply(w, http.StatusBadRequest, map[string]any{"error": map[string]string{
			"code": "subscription_sharing_unsupported_capability", "message": "Not supported.", "param": param,
		}})
		return
	}
	if h := s.current().Responses; h != nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		h.ServeHTTP(w, r)
		return
	}
	// As on the real service, there is no content type, and the last event lacks the output.
	w.Header()["Content-Type"] = nil
	fmt.Fprintf(w, `data: {"type":"response.output_text.delta","delta":%[1]q}

data: {"type":"response.output_item.done","item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":%[1]q}]}}

data: {"type":"response.completed","response":{"status":"completed","output":[],"usage":{"input_tokens":9,"output_tokens":5}}}

`, Greeting)
}

// unsupported names a part of the request that a plan may not use.
func unsupported(req gjson.Result) string {
	for _, name := range strings.Fields(`max_output_tokens temperature top_p previous_response_id background conversation
		max_tool_calls metadata moderation multi_agent prompt prompt_cache_retention prompt_cache_options safety_identifier
		top_logprobs truncation user`) {
		if req.Get(name).Exists() {
			return name
		}
	}
	switch {
	case req.Get("store").Type != gjson.False:
		return "store"
	case !req.Get("stream").Bool():
		return "stream"
	case !req.Get("input").IsArray(), req.Get(`input.#(role=="system")`).Exists():
		return "input"
	case req.Get(`tools.#(type=="function")`).Exists():
		return "tools"
	case req.Get("reasoning.effort").Str == "ultra":
		return "reasoning.effort"
	}
	return ""
}
