package coder

import (
	"context"
	"encoding/hex"
	"errors"
	"regexp"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/sandbox/proxy"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/web"
)

const fetchTool = "fetch"

// fetchRule judges a call of fetch. Its hosts are decided one by one, as it comes to them.
func fetchRule(r tool.Request) tool.Decision {
	if markers := redact.Markers(string(r.Args)); len(markers) > 0 {
		return refuseMarker(markers[0])
	}
	return tool.Allow()
}

// fetch returns the tool that reads web pages. In every mode, and with or without a sandbox, it
// reaches the hosts that a command in the sandbox may, and asks about any other as a command does.
func (n *network) fetch() tool.Tool {
	t := tool.Fetch(n.getPage)
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := n.askAgain(ctx); err != nil {
			return tool.Result{}, err
		}
		return t.Run(ctx, call)
	}
	return wrapped
}

// getPage gets a page for the call of ctx. The gate decides on the call's own goroutine, so it can ask there.
func (n *network) getPage(ctx context.Context, url string) (tool.WebPage, error) {
	if holdsSecret(url, n.coder.secrets.Current()) {
		return tool.WebPage{}, errSecretInAddress
	}
	gate := n.newGate(func(_ context.Context, request proxy.Request) error { return n.decideForFetch(ctx, request, url) })
	defer gate.CloseIdleConnections()
	return web.Reader{Transport: gate}.Get(ctx, url)
}

var errSecretInAddress = errors.New("the address holds a secret, and so was not fetched. Leave that out, or tell the user what you need")

// holdsSecret reports whether an address has a secret in it, plainly or with percent signs.
func holdsSecret(address string, secrets redact.Set) bool {
	decoded := regexp.MustCompile(`%[[:xdigit:]]{2}`).ReplaceAllStringFunc(address, func(escape string) string {
		b, _ := hex.DecodeString(escape[1:]) // the pattern has checked it
		return string(b)
	})
	return secrets.Text(address) != address || secrets.Text(decoded) != decoded
}

// decideForFetch returns why a host on the way to a page is refused, or nil.
func (n *network) decideForFetch(ctx context.Context, request proxy.Request, url string) error {
	n.fetchAsks.Lock()
	defer n.fetchAsks.Unlock()
	if known, refusal := n.verdict(request.Host); known {
		return refusal
	}
	q := n.question(ctx, request, "fetch and commands")
	q.Details = fetchTool + " " + url // whole, since data can leave in it
	decision, err := approve(ctx, q)
	if err != nil {
		return err
	}
	n.learn(q, decision)
	return refusalOf(decision)
}
