package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// How long a silent server has to answer the probe before initialize is sent as well. One that is only
// slow to start loses nothing by that, since it then answers both.
const (
	probePatience       = 1500 * time.Millisecond
	knownModernPatience = 10 * time.Second
)

// ErrRefused marks a transport's failure in which the server answered, though not in JSON-RPC.
var ErrRefused = errors.New("the server refused the request")

var errProbeFatal = errors.New("the server did not survive the probe")

// Connect reaches a server and agrees on a revision of the protocol. ctx bounds only that.
func Connect(ctx context.Context, options Options) (*Client, error) {
	c, err := dial(ctx, options)
	if err != nil {
		return nil, err
	}
	if c.Info, err = c.negotiate(ctx); err == nil {
		err = c.begin(ctx)
	}
	if err == nil {
		return c, nil
	}
	c.Close()
	if errors.Is(err, errProbeFatal) {
		options.Protocol = NewestLegacy
		return Connect(ctx, options)
	}
	return nil, err
}

func (c *Client) negotiate(ctx context.Context) (Info, error) {
	if !IsLegacy(c.options.Protocol) {
		return c.probe(ctx)
	}
	info, err := c.initialize(ctx, NewestLegacy)
	if _, answered := errors.AsType[*jsonrpc.Error](err); answered || errors.Is(err, ErrRefused) {
		if info, stillErr := c.discover(ctx); stillErr == nil { // The server has moved on since it was last seen.
			return info, nil
		}
	}
	return info, err
}

type greeting struct {
	info Info
	err  error
}

// probe tries the modern era first and falls back to initialize.
func (c *Client) probe(ctx context.Context) (Info, error) {
	probing, stop := context.WithCancel(ctx)
	defer stop()
	probed := make(chan greeting, 1)
	c.background.Go(func() {
		info, err := c.discover(probing)
		probed <- greeting{info, err}
	})
	patience := probePatience
	if c.options.Protocol == Modern {
		patience = knownModernPatience
	}
	select {
	case first := <-probed:
		return c.afterProbe(ctx, first)
	case <-c.stray:
	case <-time.After(patience):
	}
	info, err := c.initialize(ctx, NewestLegacy)
	if _, answered := errors.AsType[*jsonrpc.Error](err); answered {
		select { // A server of the modern era alone, and slow to start.
		case late := <-probed:
			if late.err == nil {
				return late.info, nil
			}
		case <-time.After(probePatience):
		}
	}
	return info, c.blameProbe(ctx, err)
}

func (c *Client) afterProbe(ctx context.Context, probed greeting) (Info, error) {
	version := NewestLegacy
	refusal, answered := errors.AsType[*jsonrpc.Error](probed.err)
	_, explained := errors.AsType[*fault.Error](probed.err) // such as a need to log in
	switch {
	case probed.err == nil || ctx.Err() != nil || explained:
		return probed.info, probed.err
	case answered && refusal.Code == CodeUnsupportedVersion:
		var offered []string
		_ = rawjson.Decode(rawjson.Get(refusal.Data, "supported"), &offered) // With no list, any legacy revision is a fair try.
		if slices.Contains(offered, Modern) {
			return c.discover(ctx)
		}
		if i := slices.IndexFunc(LegacyVersions, func(v string) bool { return slices.Contains(offered, v) }); i >= 0 {
			version = LegacyVersions[i]
		} else if len(offered) > 0 {
			return Info{}, unsupported(offered...)
		}
	case c.Err() != nil || errors.Is(probed.err, jsonrpc.ErrUndelivered):
		return Info{}, c.blameProbe(ctx, probed.err)
	}
	info, err := c.initialize(ctx, version)
	return info, c.blameProbe(ctx, err)
}

// blameProbe allows a second try for a server that hung up after the probe, as some old ones do.
func (c *Client) blameProbe(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && !errors.Is(c.Err(), jsonrpc.ErrTooLarge) && c.Err() != nil {
		return errProbeFatal
	}
	return err
}

func (c *Client) discover(ctx context.Context) (Info, error) {
	result, err := c.conn.CallQuietly(ctx, c.message(Modern, Request{Method: Discover}, nil))
	if err != nil {
		return Info{}, err
	}
	offered := rawjson.Get(result, "supportedVersions")
	for version := range rawjson.Elements(offered) {
		if rawjson.String(version) == Modern {
			return newInfo(Modern, result), nil
		}
	}
	if offered == nil { // Some old servers answer every method with an empty result.
		return Info{}, ErrRefused
	}
	return Info{}, &jsonrpc.Error{
		Code: CodeUnsupportedVersion, Message: "unsupported protocol version",
		Data: rawjson.Object{{Key: "supported", Value: offered}}.Bytes(),
	}
}

func (c *Client) initialize(ctx context.Context, version string) (Info, error) {
	result, err := c.conn.CallQuietly(ctx, c.message("", Request{Method: Initialize, Params: rawjson.Object{
		{Key: "protocolVersion", Value: rawjson.Quote(version)},
		{Key: "capabilities", Value: capabilities(c.options.Elicits)},
		{Key: "clientInfo", Value: clientInfo()},
	}}, nil))
	if err != nil {
		return Info{}, err
	}
	agreed := rawjson.String(rawjson.Get(result, "protocolVersion"))
	if !IsLegacy(agreed) && agreed != "2024-10-07" { // That draft differs in name only, and early SDKs still answer with it.
		return Info{}, unsupported(agreed)
	}
	return newInfo(agreed, result), nil
}

func newInfo(protocol string, result rawjson.Value) Info {
	info := Info{
		Protocol:     protocol,
		Capabilities: rawjson.Get(result, "capabilities"),
		Instructions: rawjson.String(rawjson.Get(result, "instructions")),
	}
	if rawjson.Kind(info.Capabilities) != '{' {
		info.Capabilities = rawjson.Value(`{}`)
	}
	return info
}

func unsupported(offered ...string) error {
	return fmt.Errorf("it speaks protocol version %q, and patchbay speaks %s to %s",
		strings.Join(offered, ", "), LegacyVersions[len(LegacyVersions)-1], Modern)
}

// begin does what each era asks for after the greeting.
func (c *Client) begin(ctx context.Context) error {
	if c.modern() {
		c.listenForChanges()
		return nil
	}
	m := c.message(c.Info.Protocol, Request{Method: Initialized}, nil)
	m.Params = nil
	return c.conn.Notify(ctx, m)
}
