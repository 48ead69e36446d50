package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// The limits are some thirty times what the sources need.
const (
	maxDownload = 32 << 20
	maxUnpacked = 256 << 20
	maxFile     = 16 << 20
)

func download(ctx context.Context, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not valid") // which may hold a password
	}
	req.Header.Set("User-Agent", "astralis")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers HTTP %d", req.URL.Redacted(), resp.StatusCode)
	}
	return readUpTo(resp.Body, maxDownload)
}

func downloadJSON(ctx context.Context, address string, into any) error {
	data, err := download(ctx, address)
	if err != nil {
		return err
	}
	if jsonx.Unmarshal(data, into) != nil {
		return errors.New("the answer does not name a release")
	}
	return nil
}

// decodeFile reads one JSON file of an archive.
func decodeFile(r io.Reader, name string, into any) error {
	data, err := readUpTo(r, maxFile)
	if err == nil {
		err = jsonx.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("in %q: %w", name, err)
	}
	return nil
}

func readUpTo(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("it is over %d MiB", limit>>20)
	}
	return data, err
}
