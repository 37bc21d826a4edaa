package daemon

import (
	"context"
	"encoding/json"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mailbox"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// Servers is [patchbay.Host.Servers].
func (c *Client) Servers(ctx context.Context) (patchbay.Listing, error) {
	return fetch[patchbay.Listing](ctx, c, "servers", request{})
}

// Check is [patchbay.Host.Check].
func (c *Client) Check(ctx context.Context, names ...string) (patchbay.Listing, error) {
	return fetch[patchbay.Listing](ctx, c, "check", request{Names: names})
}

// Restart is [patchbay.Host.Restart].
func (c *Client) Restart(ctx context.Context, server string) error {
	_, err := c.do(ctx, "restart", request{Name: server})
	return err
}

// Watch is [patchbay.Host.Watch].
func (c *Client) Watch(ctx context.Context) <-chan patchbay.Event {
	ctx, stop := context.WithCancel(ctx)
	pending := mailbox.New[patchbay.Event]()
	anew := func() { pending.Put(patchbay.Event{Kind: patchbay.EventConfig}) }
	_ = c.hold(ctx, "watch", request{}, pending.Put, anew, stop) // If it fails, the channel is closed.
	events := make(chan patchbay.Event)
	go pending.Deliver(ctx, events)
	return events
}

// Tools is [patchbay.Host.Tools].
func (c *Client) Tools(ctx context.Context, filter patchbay.Filter) (patchbay.ToolList, error) {
	return fetch[patchbay.ToolList](ctx, c, "tools", request{Filter: filter})
}

// Tool is [patchbay.Host.Tool].
func (c *Client) Tool(ctx context.Context, name string) (patchbay.Tool, error) {
	return fetch[patchbay.Tool](ctx, c, "tool", request{Name: name})
}

// Search is [patchbay.Host.Search].
func (c *Client) Search(ctx context.Context, query patchbay.Query) (patchbay.ToolList, error) {
	return fetch[patchbay.ToolList](ctx, c, "search", request{Query: query})
}

// Call is [patchbay.Host.Call].
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	arguments, err := mcp.CheckArguments(arguments)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, "call", request{Name: name, Payload: arguments, ReadOnly: mcp.IsReadOnly(ctx)})
}

// Resources is [patchbay.Host.Resources].
func (c *Client) Resources(ctx context.Context, filter patchbay.Filter) (patchbay.ResourceList, error) {
	return fetch[patchbay.ResourceList](ctx, c, "resources", request{Filter: filter})
}

// Read is [patchbay.Host.Read].
func (c *Client) Read(ctx context.Context, server, uri string) (json.RawMessage, error) {
	return c.do(ctx, "read", request{Name: server, URI: uri})
}

// Subscribe is [patchbay.Host.Subscribe].
func (c *Client) Subscribe(ctx context.Context, server, uri string) error {
	return c.hold(ctx, "subscribe", request{Name: server, URI: uri}, nil, func() {}, func() {})
}

// Prompts is [patchbay.Host.Prompts].
func (c *Client) Prompts(ctx context.Context, filter patchbay.Filter) (patchbay.PromptList, error) {
	return fetch[patchbay.PromptList](ctx, c, "prompts", request{Filter: filter})
}

// Prompt is [patchbay.Host.Prompt].
func (c *Client) Prompt(ctx context.Context, name string, arguments map[string]string) (json.RawMessage, error) {
	return c.do(ctx, "prompt", request{Name: name, Arguments: arguments})
}

// Complete is [patchbay.Host.Complete].
func (c *Client) Complete(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error) {
	params, err := mcp.CheckArguments(params)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, "complete", request{Name: server, Payload: params})
}

func fetch[T any](ctx context.Context, c *Client, method string, r request) (answer T, err error) {
	result, err := c.do(ctx, method, r)
	if err != nil {
		return answer, err
	}
	return decode[T](result)
}
