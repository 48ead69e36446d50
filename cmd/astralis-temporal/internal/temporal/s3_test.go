package temporal_test

import (
	"net/http/httptest"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
)

// startS3 serves an empty bucket, "team", and returns the query of a URL that reaches it.
func startS3(t *testing.T) string {
	backend := s3mem.New()
	must(t, backend.CreateBucket("team"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	return "?region=us-east-1&use_path_style=true&endpoint=" + server.URL
}

func TestS3Conforms(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_ACCESS_KEY_ID", "dummy-id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	storetest.Run(t, func(t *testing.T) store.Store {
		bucket, err := temporal.Driver().OpenBucket(t.Context(), "s3://team/runs"+startS3(t))
		must(t, err)
		return shared.Store{Bucket: bucket, Dir: store.Dir(t.TempDir())}
	})
}
