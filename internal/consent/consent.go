// Package consent keeps what the user has agreed to: trusted folders and approved project servers.
package consent

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// Record is all of it. The zero value agrees to nothing.
type Record struct {
	Trusted config.Grants `json:"trusted,omitzero"`

	// Approved holds the approvals of patchbay approve, under the file that defines the server.
	Approved Digests `json:"approved,omitempty"`

	// Pinned holds the definition first seen under each of Claude Code's approvals by name, under its [Reach].
	Pinned Digests `json:"pinned,omitempty"`
}

// Digests holds a [Digest] for each server name in each of several places.
type Digests map[string]map[string]string

// Put records a digest, in place of any earlier one.
func (d *Digests) Put(place, name, digest string) {
	if *d == nil {
		*d = Digests{}
	}
	if (*d)[place] == nil {
		(*d)[place] = map[string]string{}
	}
	(*d)[place][name] = digest
}

// Store returns the file that holds the Record.
func Store(stateDir string) safefile.Store[Record] {
	return safefile.Store[Record]{Path: filepath.Join(stateDir, "consent.json"), Version: 1}
}

// Reach names the projects over which an approval by name in settings of the given scope stands for one definition.
func Reach(scope config.Scope, key string) string {
	if scope == config.User || scope == config.Managed {
		return "everywhere"
	}
	return string(scope) + " " + key
}

// Digest identifies an unexpanded entry, which must be valid JSON. Layout and key order make no difference.
func Digest(entry rawjson.Value) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(entry))
	decoder.UseNumber() // so that every digit counts
	if decoder.Decode(&value) == nil {
		entry, _ = json.Marshal(value)
	}
	sum := sha256.Sum256(entry)
	return hex.EncodeToString(sum[:])
}
