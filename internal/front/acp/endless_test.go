package acp_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/front/acp"
)

func TestALineWithNoEndIsAnError(t *testing.T) {
	t.Parallel()
	zero, err := os.Open("/dev/zero")
	if err != nil {
		t.Fatal(err)
	}
	defer zero.Close()
	if err := (acp.Server{}).Serve(t.Context(), zero, io.Discard); err == nil || !strings.Contains(err.Error(), "no end of a line") {
		t.Errorf("got %v", err)
	}
}
