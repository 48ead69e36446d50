package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
)

// A legacyIssuer is the authorization server of an MCP server that names none. By the protocol's
// version 2025-03-26, its metadata is at that server's origin, though its name may have a path. The
// SDK would refuse such a name, so the SDK is given the origin in its place. No other name is changed.
type legacyIssuer struct {
	origin *url.URL
	name   string // what it calls itself, if that was changed
}

func (l *legacyIssuer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil || !sameOrigin(req.URL, l.origin) || req.URL.Path != "/.well-known/oauth-authorization-server" {
		return resp, err
	}
	defer resp.Body.Close()
	metadata, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	renamed := *resp
	renamed.Body = io.NopCloser(bytes.NewReader(l.rename(metadata)))
	return &renamed, nil
}

func (l *legacyIssuer) rename(metadata []byte) []byte {
	var members map[string]any
	if json.Unmarshal(metadata, &members) != nil {
		return metadata
	}
	name, _ := members["issuer"].(string)
	issuer, err := url.Parse(name)
	if err != nil || !sameOrigin(issuer, l.origin) {
		return metadata
	}
	l.name = name
	members["issuer"] = l.origin.String()
	renamed, _ := json.Marshal(members) // it has just been decoded
	return renamed
}

// forSDK returns the name by which the SDK knows the issuer that a redirect names.
func (l *legacyIssuer) forSDK(name string) string {
	if name != "" && name == l.name {
		return l.origin.String()
	}
	return name
}
