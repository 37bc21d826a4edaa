package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// listeners holds those who wait for a modern server to acknowledge a subscription to a resource.
type listeners struct{ byURI sync.Map }

func (l *listeners) acknowledge(params rawjson.Value) {
	for uri := range rawjson.Elements(rawjson.Get(params, "notifications", "resourceSubscriptions")) {
		if acknowledged, ok := l.byURI.Load(rawjson.String(uri)); ok {
			signal(acknowledged.(chan struct{}))
		}
	}
}

// listenForChanges asks a modern server for the list_changed notices that a legacy one sends unasked.
func (c *Client) listenForChanges() {
	var filter rawjson.Object
	var notices []string
	for _, kind := range []Kind{Tools, Prompts, Resources} {
		if name := kind.String(); rawjson.True(rawjson.Get(c.Info.Capabilities, name, "listChanged")) {
			filter = append(filter, rawjson.Member{Key: name + "ListChanged", Value: rawjson.Value("true")})
			notices = append(notices, kind.Changed())
		}
	}
	if filter == nil {
		return
	}
	c.background.Go(func() {
		_ = c.listen(c.life, filter, func() { // If the server refuses, its lists are still refreshed by age.
			for _, notice := range notices {
				c.options.Notified(notice, nil)
			}
		})
	})
}

// listen keeps a subscription open until ctx ends or the server refuses it. It calls missed after each gap.
func (c *Client) listen(ctx context.Context, filter rawjson.Object, missed func()) error {
	request := Request{Method: Listen, Params: rawjson.Object{{Key: "notifications", Value: filter.Bytes()}}}
	for failures := 0; ; failures++ {
		opened := time.Now()
		_, err := c.Do(ctx, request)
		if _, refused := errors.AsType[*jsonrpc.Error](err); refused || c.Err() != nil {
			return err
		}
		if time.Since(opened) > time.Minute {
			failures = 0
		}
		if err := Pause(ctx, Backoff(time.Second, failures)); err != nil {
			return err
		}
		missed()
	}
}

// Subscribe asks to be told of changes to a resource. It returns once the server has agreed, which ctx
// bounds. The subscription lasts until end is called; a client may hold one for each URI.
func (c *Client) Subscribe(ctx context.Context, uri string) (end func(), err error) {
	params := rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}}
	if !c.modern() {
		_, err := c.Do(ctx, Request{Method: "resources/subscribe", Params: params})
		return func() {
			brief, stop := context.WithTimeout(c.life, 5*time.Second)
			defer stop()
			_, _ = c.Do(brief, Request{Method: "resources/unsubscribe", Params: params}) // At worst, notices go on coming.
		}, err
	}
	if !rawjson.True(rawjson.Get(c.Info.Capabilities, "resources", "subscribe")) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the server offers no subscriptions to resources"}
	}
	acknowledged, ended := make(chan struct{}, 1), make(chan error, 1)
	c.listeners.byURI.Store(uri, acknowledged)
	defer c.listeners.byURI.Delete(uri)
	listening, end := context.WithCancel(c.life)
	go func() {
		filter := rawjson.Object{{Key: "resourceSubscriptions", Value: rawjson.Array([]rawjson.Value{rawjson.Quote(uri)})}}
		ended <- c.listen(listening, filter, func() { c.options.Notified(ResourceUpdated, params.Bytes()) })
	}()
	select {
	case <-acknowledged:
		return end, nil
	case err = <-ended:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	end()
	return nil, err
}
