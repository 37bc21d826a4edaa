package panel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/service"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// loadPause keeps a storm of events, as when hundreds of servers start, to a few loads a second.
const loadPause = 100 * time.Millisecond

// A snapshot is all that the host knew at one moment. It never changes.
type snapshot struct {
	loaded    bool
	listing   patchbay.Listing
	servers   []*server // by scope, strongest first
	byName    map[string]*server
	tools     []patchbay.Tool
	resources []patchbay.Resource
	heaviest  int // the tokens of the server that takes most
	summary   string
}

type server struct {
	patchbay.Server
	cost      agent.ServerCost
	tools     []patchbay.Tool
	resources []patchbay.Resource
	prompts   []patchbay.Prompt
}

// takeSnapshot starts and contacts nothing.
func takeSnapshot(ctx context.Context, host service.Host, env []string) (*snapshot, error) {
	cached := patchbay.Filter{Cached: true}
	listing, listErr := host.Servers(ctx)
	tools, toolErr := host.Tools(ctx, cached)
	resources, resourceErr := host.Resources(ctx, cached)
	prompts, promptErr := host.Prompts(ctx, cached)
	offer, offerErr := agent.New(host, agent.Options{Env: env}).CachedOffer(ctx)
	if err := cmp.Or(listErr, toolErr, resourceErr, promptErr, offerErr); err != nil {
		return nil, err
	}
	s := &snapshot{loaded: true, listing: listing, byName: map[string]*server{}, tools: tools.Tools, resources: resources.Resources}
	for _, listed := range listing.Servers {
		s.byName[listed.Name] = &server{Server: listed}
		s.servers = append(s.servers, s.byName[listed.Name])
	}
	scopes := []string{"managed", "flag", "local", "project", "user", "plugin", "connector"}
	slices.SortStableFunc(s.servers, func(a, b *server) int { return slices.Index(scopes, a.Scope) - slices.Index(scopes, b.Scope) })

	owner := func(name string) *server { return cmp.Or(s.byName[name], &server{}) } // The files may change between two requests.
	for _, tool := range tools.Tools {
		owner(tool.Server).tools = append(owner(tool.Server).tools, tool)
	}
	for _, resource := range resources.Resources {
		owner(resource.Server).resources = append(owner(resource.Server).resources, resource)
	}
	for _, prompt := range prompts.Prompts {
		owner(prompt.Server).prompts = append(owner(prompt.Server).prompts, prompt)
	}
	cost := offer.Cost()
	for _, share := range cost.Servers {
		owner(share.Name).cost, s.heaviest = share, max(s.heaviest, share.UpFront+share.Deferred)
	}
	s.summary = fmt.Sprintf("%s %s %s %s %s", text.Count(len(s.tools), "tool"), text.Dim.Paint("· context"),
		tokens(cost.UpFront), text.Dim.Paint("up front,"), tokens(cost.Deferred)+text.Dim.Paint(" deferred"))
	return s, nil
}

type loader struct {
	failure error             // of the last load
	trouble map[string]string // why a server that is connected gave no tools
}

// watch keeps the snapshot fresh for as long as the panel runs. The host merges the events that come meanwhile.
func (m *model) watch() tea.Msg {
	changed := make(chan struct{}, 1)
	events := m.Host.Watch(m.ctx)
	go func() {
		defer close(changed)
		for range events {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	for open := true; open; _, open = <-changed {
		s, err := takeSnapshot(m.ctx, m.Host, m.Env)
		m.send(step(func() tea.Cmd { return m.adopt(s, err) }))
		if mcp.Pause(m.ctx, loadPause) != nil {
			break
		}
	}
	return nil
}

// adopt shows a snapshot, and connects to each server that has just become free to run.
func (m *model) adopt(s *snapshot, err error) tea.Cmd {
	if m.failure = err; err != nil {
		return nil
	}
	var work []tea.Cmd
	for _, now := range s.servers {
		before := m.snapshot.byName[now.Name]
		if now.Status.Usable() && (before == nil || !before.Status.Usable() && now.Status == patchbay.StatusIdle || before.Target != now.Target) {
			work = append(work, m.check(now.Name))
		}
	}
	selected := m.browser.selected()
	m.snapshot = s
	return tea.Batch(append(work, m.browser.follow(selected))...)
}

// check asks a server for its lists, which arrive with a later snapshot.
func (m *model) check(name string) tea.Cmd {
	return async(func() string {
		listing, err := m.Host.Check(m.asking(), name)
		if err != nil {
			return err.Error()
		} else if listing.Servers[0].Status != patchbay.StatusConnected {
			return listing.Servers[0].Detail
		}
		m.listContent(name)
		return ""
	}, func(trouble string) tea.Cmd {
		m.trouble[name] = trouble
		return nil
	})
}

func (m *model) listContent(name string) {
	_, _ = m.Host.Resources(m.asking(), patchbay.Filter{Server: name}) // A failure shows in the server's status.
	_, _ = m.Host.Prompts(m.asking(), patchbay.Filter{Server: name})
}

// asking is the context of requests that may start a server. Servers learn only then whether anyone can
// answer their questions, which in the panel someone can, during a call.
func (m *model) asking() context.Context {
	return patchbay.WithCaller(m.ctx, patchbay.Caller{
		Elicit: func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			return nil, errors.New("questions are answered only during a call")
		},
	})
}
