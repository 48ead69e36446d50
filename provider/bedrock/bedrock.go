// Package bedrock speaks Amazon Bedrock's Converse protocol.
package bedrock

import (
	"context"
	"net/url"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// New returns a provider of one model, whose id may be an inference profile's
// or an ARN. The key, if any, is a Bedrock API key. Without one, requests are
// signed with the credentials that the AWS SDK finds.
//
// The region is the ARN's, or else the one given, the AWS configuration's or
// us-east-1. The base URL, if any, replaces the region's own.
func New(e endpoint.Endpoint, region string) model.Provider {
	if arn := strings.Split(e.Model, ":"); len(arn) > 5 && arn[0] == "arn" && arn[3] != "" {
		region = arn[3]
	}
	a := &adapter{Server: wire.NewServer(e, "bedrock-converse-stream", "Authorization"), version: claude.VersionOf(e.Model), account: account{region: region}}
	a.nova = strings.Contains(e.Model, "amazon.nova")
	a.version.Describe(&a.Info)
	a.Info.FixedReasoning = !a.HasEfforts()
	if a.version > 0 {
		a.version.DescribeThinking(&a.Server)
	}
	if a.version == 0 && !a.nova && a.Info.StructuredOutput == "" {
		a.Info.StructuredOutput = model.ViaToolAuto // most others refuse to be forced
	}
	return a.Provider(a)
}

type adapter struct {
	wire.Server
	version claude.Version
	nova    bool
	account account
}

func (a *adapter) Secrets() []string { return append(a.Server.Secrets(), a.account.used.All()...) }

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	server, err := a.account.locate(ctx, a.Server)
	if err != nil {
		return nil, err
	}
	history, prefix := a.version.History(&a.Server, req)
	path := "/model/" + strings.ReplaceAll(url.PathEscape(a.Model), ":", "%3A") + "/converse-stream"
	body := a.encode(req, history)
	resp, err := server.Post(ctx, path, wire.NewBody(req, body, "messages", body.Messages))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return a.read(ctx, req, resp, stream, prefix)
}
