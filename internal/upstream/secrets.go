package upstream

import (
	"slices"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const (
	// maxSent bounds the memory of a server whose token is renewed for months.
	maxSent = 64
	// codeVisitURL is the error whose data is an address for the user, which would not work masked.
	codeVisitURL = -32042
)

// A secretSet holds what a server has been given and may quote back.
type secretSet struct {
	configured []string

	mu   sync.Mutex
	sent []string // the latest tokens, and headers from a helper
}

func (s *secretSet) add(secrets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(s.sent, secret) {
			s.sent = append(s.sent[max(len(s.sent)+1-maxSent, 0):], secret)
		}
	}
}

func (s *secretSet) mask(words string) string {
	s.mu.Lock()
	all := slices.Concat(s.configured, s.sent)
	s.mu.Unlock()
	return config.Mask(words, all)
}

// maskRefusal hides secrets in a server's error itself, since the gateway relays it and a model is shown its data.
func (s *secretSet) maskRefusal(refusal jsonrpc.Error) *jsonrpc.Error {
	refusal.Message = s.mask(refusal.Message)
	if refusal.Data != nil && refusal.Code != codeVisitURL {
		if refusal.Data = rawjson.Value(s.mask(string(refusal.Data))); !rawjson.Valid(refusal.Data) {
			refusal.Data = rawjson.Quote(string(refusal.Data))
		}
	}
	return &refusal
}
