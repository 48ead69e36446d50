package launcher

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/host/library"
)

// Code identifies the program's source, with all that it imports and embeds. Unlike
// its Hash, that does not depend on the machine, the folder or the platform. It
// fails if the source has changed since the program was built.
func (p *Program) Code(ctx context.Context) (string, error) {
	built, err := p.Hash()
	if err != nil {
		return "", err
	}
	t, err := targetOf(ctx, p.Source)
	if err != nil {
		return "", err
	}
	code, err := t.code(ctx)
	if err != nil {
		return "", err
	}
	again, err := Build(ctx, p.Source, nil)
	if err != nil {
		return "", err
	}
	now, err := again.Hash()
	if err != nil {
		return "", err
	}
	if now != built {
		return "", fmt.Errorf("%s changed while it was being built: try again", p.Source)
	}
	return code, nil
}

// code hashes the packages that the target imports on any supported platform.
func (t target) code(ctx context.Context) (string, error) {
	env := slices.Clip(t.env)
	parts := map[string]bool{}
	varies := false // whether the user's packages have files for some platforms only
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}} {
		t.env = append(env, "GOOS="+platform[0], "GOARCH="+platform[1], "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=1")
		packages, err := t.list(ctx, "-e") // it need not build there
		if err != nil {
			return "", err
		}
		for _, p := range packages {
			if p.Standard {
				continue
			}
			part, err := p.identity()
			if err != nil {
				return "", err
			}
			parts[part] = true
			varies = varies || p.mutable() && len(p.leftOut()) > 0 && !strings.HasPrefix(p.ImportPath, library.Module)
		}
		if !varies { // no other platform imports more of the user's packages
			break
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(slices.Sorted(maps.Keys(parts)), "\n")))), nil
}
