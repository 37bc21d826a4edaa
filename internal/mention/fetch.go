package mention

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const readsAtOnce = 8

// Host is what mentions need of a [patchbay.Host].
type Host interface {
	Servers(ctx context.Context) (patchbay.Listing, error)
	Read(ctx context.Context, server, uri string) (json.RawMessage, error)
}

// Attachment is a mention with its server's answer.
type Attachment struct {
	Mention
	Result rawjson.Value `json:"result"` // of resources/read, exactly
}

// Resolve is [Parse] for the servers of a host.
func Resolve(ctx context.Context, host Host, word string) (Mention, error) {
	servers, err := serverNames(ctx, host)
	if err != nil {
		return Mention{}, err
	}
	return Parse(word, servers)
}

// Fetch reads every resource that prose mentions. It fails if one cannot be read, since a model
// would otherwise answer as if it had seen it.
func Fetch(ctx context.Context, host Host, prose string) ([]Attachment, error) {
	servers, err := serverNames(ctx, host)
	if err != nil {
		return nil, err
	}
	mentions := Find(prose, servers)
	attachments := make([]Attachment, len(mentions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for i, m := range mentions {
		group.Go(func() error {
			result, err := host.Read(ctx, m.Server, m.URI)
			if err != nil {
				return fault.From(fmt.Errorf("%s: %w", m, err))
			}
			attachments[i] = Attachment{m, result}
			return nil
		})
	}
	return attachments, group.Wait()
}

// Attach returns content in the shape of a tool's result: the prose as it is, and then each resource
// between tags that name it. Each resource, as a result of its own, first goes through limit, if there is one.
func Attach(prose string, attachments []Attachment, limit func(rawjson.Value) rawjson.Value) rawjson.Value {
	blocks := []rawjson.Value{output.TextBlock(prose)}
	for _, a := range attachments {
		resource := output.ResourceBlocks(a.Result)
		if limit != nil {
			resource = slices.Collect(rawjson.Elements(rawjson.Get(limit(output.Result(resource...)), "content")))
		}
		blocks = append(blocks, output.TextBlock(fmt.Sprintf("\n<resource server=%q uri=%q>", a.Server, a.URI)))
		blocks = append(append(blocks, resource...), output.TextBlock("</resource>"))
	}
	return output.Result(blocks...)
}

func serverNames(ctx context.Context, host Host) ([]string, error) {
	listing, err := host.Servers(ctx)
	servers := make([]string, len(listing.Servers))
	for i, server := range listing.Servers {
		servers[i] = server.Name
	}
	return servers, err
}
