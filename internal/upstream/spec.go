package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Spec is a server that is allowed to run, and where.
type Spec struct {
	Name      string
	Root      string // the project's
	Launch    config.Launch
	Env       *Environment // what Launch.Env was laid over
	Variables []string     // the names that its entry refers to
	Store     oauth.Store
	Account   oauth.Account
	CacheDir  string
}

var errTimedOut = errors.New("timed out")

// limitStart bounds a handshake or a listing.
func (s *Spec) limitStart(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := s.Env.startTimeout
	late := fault.New(fault.Unreachable, "no answer within %s", limit).
		WithHint("to give it longer, set MCP_TIMEOUT=%d (milliseconds)", 2*limit.Milliseconds())
	return context.WithTimeoutCause(ctx, limit, late)
}

// mirrors reports whether a server's calls repeat arguments in headers.
func (s *Spec) mirrors(info mcp.Info) bool {
	return s.Launch.Type == config.HTTP && info.Protocol == mcp.Modern
}

func (s *Spec) limitCall(ctx context.Context) (context.Context, context.CancelFunc) {
	limit, setting := s.Launch.Timeout, `the entry's "timeout"`
	if limit == 0 {
		limit, setting = s.Env.toolTimeout, "MCP_TOOL_TIMEOUT"
	}
	if limit == 0 {
		return ctx, func() {}
	}
	late := fault.New(fault.Unreachable, "%w after %s", errTimedOut, limit).WithHint("to wait longer, raise %s (milliseconds)", setting)
	return context.WithTimeoutCause(ctx, limit, late)
}

// An identity says which uses of a server may share what.
type identity struct {
	definition  string // project, name, expanded entry and account: these share cached lists
	environment string // with this alike too, they share the process
}

func (s *Spec) identity() identity {
	launch := s.Launch
	inherited := func(pair string) bool { return s.Env.pairs[pair] }
	launch.Env, launch.Secrets = Significant(slices.DeleteFunc(slices.Clone(launch.Env), inherited)), nil
	for _, name := range s.Variables { // "KEY": "${KEY}" looks inherited, yet it may choose the account.
		launch.Env = append(launch.Env, name+"="+s.Env.all.Get(name))
	}
	var details []string
	if launch.Type != config.Stdio {
		details = []string{s.Store.Identity(s.Account), launch.URL, string(rawjson.Encode(launch.OAuth))}
		for _, name := range slices.Sorted(maps.Keys(launch.Headers)) {
			details = append(details, name+": "+launch.Headers[name])
		}
	}
	var helper []string
	if launch.Helper != nil {
		helper = []string{launch.Helper.Command, launch.Helper.Dir}
	}
	basics := []string{s.Root, s.Name, s.Store.Dir, s.CacheDir, s.Account.Project, string(launch.Type), launch.Command, launch.Dir, launch.Timeout.String()}
	return identity{definition: digest(basics, launch.Args, launch.Env, details, helper), environment: s.Env.digest}
}

// digest gives each string's length, so that no two inputs read alike. JSON would not do:
// it makes all bytes that are not UTF-8 the same.
func digest(lists ...[]string) string {
	input := make([]byte, 0, 1024)
	for _, list := range lists {
		input = binary.AppendUvarint(input, uint64(len(list)))
		for _, s := range list {
			input = append(binary.AppendUvarint(input, uint64(len(s))), s...)
		}
	}
	sum := sha256.Sum256(input)
	return hex.EncodeToString(sum[:16])
}
