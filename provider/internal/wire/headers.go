package wire

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/model"
)

// RequestHeaders returns the headers that the server wants and that depend on the
// request, as names and values in turn.
func (s *Server) RequestHeaders(req *model.Request) (headers []string) {
	if s.Quirks.Initiator {
		headers = append(headers, "X-Initiator", initiator(req))
	}
	if s.Quirks.SessionHeader != "" {
		headers = append(headers, s.Quirks.SessionHeader, session(req))
	}
	if s.Quirks.ImageHeader != "" && s.Info.Images && slices.ContainsFunc(req.Messages, hasImage) {
		headers = append(headers, s.Quirks.ImageHeader, "true")
	}
	return headers
}

func hasImage(m model.Message) bool { return len(m.Content.Images()) > 0 }

// initiator says who prompted the call. A plan is charged only for a user's.
func initiator(req *model.Request) string {
	last := len(req.Messages) - 1
	if req.Origin.Summary || last >= 0 && req.Messages[last].Role != model.RoleUser {
		return "agent"
	}
	return "user"
}

// processSession stands in for the run of a request that is made outside one.
var processSession = sync.OnceValue(rand.Text)

// session is a hash of the run's id, since the id itself may not be fit for a header.
func session(req *model.Request) string {
	sum := sha256.Sum256([]byte(cmp.Or(req.Origin.RunID, processSession())))
	return hex.EncodeToString(sum[:16])
}
