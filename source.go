package astralis

import (
	"embed"
	"io/fs"
)

// These are the public packages, and all that they import. Only a file in this
// folder can embed them.
//
//go:embed go.mod go.sum LICENSE *.go astralistest config journal mod model otelastralis postgres provider sandbox service tool
//go:embed internal/answers internal/deploy internal/pace internal/catalog internal/check internal/eval/*.go internal/host/batch internal/host/child internal/host/pipe internal/mailbox internal/outcome internal/resume internal/signin internal/store internal/sys internal/text internal/view/feed internal/worker
var source embed.FS

// Source returns the files of the library, which the astralis command builds
// workflows against. A program that does not call it does not contain them.
func Source() fs.FS { return source }
