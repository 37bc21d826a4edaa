package mcpserver

import (
	"context"
	"errors"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func supportedVersions() rawjson.Value {
	return rawjson.Encode(append([]string{mcp.Modern}, mcp.LegacyVersions...))
}

// checkModern refuses a request that lacks what each one of that era carries.
func (in *incoming) checkModern() error {
	switch version := in.version(); {
	case version != "" && version != mcp.Modern:
		return &jsonrpc.Error{Code: mcp.CodeUnsupportedVersion, Message: "Unsupported protocol version", Data: rawjson.Object{
			{Key: "supported", Value: supportedVersions()}, {Key: "requested", Value: rawjson.Quote(version)},
		}.Bytes()}
	case version == "" || rawjson.Kind(in.meta.Get(mcp.MetaCapabilities)) != '{':
		return InvalidParams("_meta needs " + mcp.MetaVersion + " and " + mcp.MetaCapabilities)
	}
	if level := in.meta.Get(mcp.MetaLogLevel); level != nil && !slices.Contains(logLevels, rawjson.String(level)) {
		return errLogLevel
	}
	return nil
}

var errLogLevel = InvalidParams("unknown log level")

// answerModern serves a checked request of the stateless era. What outlasts the request lasts as long as life.
func (s *Server) answerModern(ctx, life context.Context, in *incoming) (result rawjson.Value, err error) {
	in.Caller = in.reports(rawjson.String(in.meta.Get(mcp.MetaLogLevel)))
	elicitation := rawjson.Get(in.meta.Get(mcp.MetaCapabilities), "elicitation")
	// Only three kinds of request can carry a question, but any may start a server that has to know of the means.
	in.Caller.Elicit = within(elicitation, func(context.Context, rawjson.Value) (rawjson.Value, error) { return mcp.Dismissed, nil })
	asks := in.Method == mcp.CallTool || in.Method == mcp.GetPrompt || in.Method == mcp.Read
	switch {
	case in.Method == mcp.Discover:
		result = s.greeting(ctx, &in.Request).With("supportedVersions", supportedVersions()).Bytes()
	case in.Method == mcp.Listen:
		result = s.listen(ctx, life, in)
	case asks && in.Params.Get("requestState") != nil:
		result, err = s.resume(ctx, in)
	case asks && in.Caller.Elicit != nil:
		result, err = s.hold(ctx, life, in, elicitation)
	default:
		result, err = s.Handle(ctx, &in.Request)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == mcp.CodeLegacyNotFound && in.Method == mcp.Read {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Message, Data: refusal.Data}
	} else if err != nil {
		return nil, err
	}
	return s.completed(in.Method, result), nil
}

// completed adds the members that the modern era asks for, where a result lacks them.
func (s *Server) completed(method string, result rawjson.Value) rawjson.Value {
	fields := rawjson.Open(result)
	supply := func(key, value string) {
		if fields.Get(key) == nil {
			fields = append(fields, rawjson.Member{Key: key, Value: rawjson.Value(value)})
		}
	}
	_, lists := mcp.Listed(method)
	if (lists || method == mcp.Discover || method == mcp.Read) && fields.Get("inputRequests") == nil {
		supply("ttlMs", "0")
		supply("cacheScope", `"private"`)
	}
	supply("resultType", `"complete"`)
	if meta := rawjson.Open(fields.Get("_meta")); meta.Get(mcp.MetaServerInfo) == nil {
		fields = fields.With("_meta", meta.With(mcp.MetaServerInfo, s.identity()).Bytes())
	}
	return fields.Bytes()
}

// listen passes on the changes that a client asks for, until it leaves or the server ends.
func (s *Server) listen(ctx, life context.Context, in *incoming) rawjson.Value {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(life, stop)()
	changes := s.changes(ctx) // Before the subscriptions, so that none of their changes is missed.
	agreed, wanted := s.agree(ctx, rawjson.Open(in.Params.Get("notifications")))
	tag := rawjson.Object{{Key: mcp.MetaSubscriptionID, Value: in.id}}.Bytes()
	in.notify(&jsonrpc.Message{Method: mcp.Acknowledged, Params: rawjson.Object{{Key: "_meta", Value: tag}, {Key: "notifications", Value: agreed}}.Bytes()})
	for change := range changes {
		if wanted[Change{Method: change.Method, URI: change.URI}] {
			in.notify(change.notification(tag))
		}
	}
	return rawjson.Object{{Key: "_meta", Value: tag}}.Bytes()
}

// agree returns the part of a filter that will be honoured, and the changes that it lets through.
func (s *Server) agree(ctx context.Context, filter rawjson.Object) (rawjson.Value, map[Change]bool) {
	var agreed rawjson.Object
	wanted := map[Change]bool{}
	for _, kind := range []mcp.Kind{mcp.Tools, mcp.Prompts, mcp.Resources} {
		if key := kind.String() + "ListChanged"; s.Watch != nil && rawjson.True(filter.Get(key)) {
			agreed, wanted[Change{Method: kind.Changed()}] = agreed.With(key, filter.Get(key)), true
		}
	}
	var uris []rawjson.Value
	for quoted := range rawjson.Elements(filter.Get("resourceSubscriptions")) {
		if uri := rawjson.String(quoted); s.Subscribe != nil && s.Subscribe(ctx, uri) == nil {
			uris, wanted[Change{Method: mcp.ResourceUpdated, URI: uri}] = append(uris, quoted), true
		}
	}
	if uris != nil {
		agreed = agreed.With("resourceSubscriptions", rawjson.Array(uris))
	}
	return agreed.Bytes(), wanted
}
