package wire_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

func TestAnEventOfManyLinesIsBounded(t *testing.T) {
	line := "data: " + strings.Repeat("x", wire.MaxLine/8) + "\n"
	resp := &http.Response{Body: io.NopCloser(strings.NewReader(strings.Repeat(line, 9) + "\n"))}
	err := wire.Events(t.Context(), resp, func(data []byte) (bool, error) {
		t.Errorf("an event of %d bytes was handled", len(data))
		return true, nil
	})
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.Outage || errors.Is(err, wire.ErrCut) {
		t.Errorf("got %v, want a stream that broke off", err)
	}
}
