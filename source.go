package astralis

import (
	"embed"

	"github.com/astralis-go/astralis/internal/host/library"
)

// The astralis command builds workflows against its own copy of the library.
// Only this folder can embed that, and this file is left out of the copy.
//
//go:embed go.mod go.sum LICENSE *.go astralistest config journal mod model otelastralis provider sandbox tool
//go:embed internal/text/clip internal/sys/dirs internal/text/jsonx internal/text/picture internal/host/pipe internal/sys/process internal/text/redact internal/text/schema
//go:embed internal/text/search internal/text/skills internal/text/suggest internal/text/textdiff internal/text/textfile internal/sys/walk
var source embed.FS

func init() { library.Source = &source }
