package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// An account is the user's AWS configuration, loaded when first needed.
type account struct {
	region string
	used   wire.Used
	config wire.Once[aws.Config]
}

// locate completes a server with its region's address and, if it has no key, a signer.
func (a *account) locate(ctx context.Context, s wire.Server) (*wire.Server, error) {
	keyed := s.APIKey != "" || s.Token != nil
	if keyed && s.BaseURL != "" {
		return &s, nil
	}
	region := a.region
	if !keyed || region == "" {
		loaded, err := a.config.Get(ctx, func() (aws.Config, error) {
			return config.LoadDefaultConfig(ctx, config.WithRegion(a.region), config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
		})
		if err != nil {
			return nil, credentialFailure(ctx, err)
		}
		region = loaded.Region
		if !keyed {
			s.Sign = func(req *http.Request, body []byte) error { return a.sign(req, body, loaded.Credentials, region) }
		}
	}
	if !wire.IsLabel(region) {
		return nil, &model.Error{Message: fmt.Sprintf("%q is not an AWS region, such as us-east-1", region)}
	}
	s.BaseURL = cmp.Or(s.BaseURL, regionURL(region))
	return &s, nil
}

func regionURL(region string) string {
	domain := "amazonaws.com"
	switch {
	case strings.HasPrefix(region, "cn-"):
		domain = "amazonaws.com.cn"
	case strings.HasPrefix(region, "eusc-"):
		domain = "amazonaws.eu"
	}
	return "https://bedrock-runtime." + region + "." + domain
}

func (a *account) sign(req *http.Request, body []byte, source aws.CredentialsProvider, region string) error {
	ctx := req.Context()
	credentials, err := source.Retrieve(ctx)
	if err != nil {
		return credentialFailure(ctx, err)
	}
	a.used.Add(credentials.SecretAccessKey, credentials.SessionToken)
	sum := sha256.Sum256(body)
	if err := v4.NewSigner().SignHTTP(ctx, credentials, req, hex.EncodeToString(sum[:]), "bedrock", region, time.Now()); err != nil {
		return credentialFailure(ctx, err)
	}
	return nil
}

func credentialFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &model.Error{Kind: model.Auth, Message: fmt.Sprintf(
		"cannot get AWS credentials: %v; set AWS_BEARER_TOKEN_BEDROCK, or AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", err)}
}
