package clients

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A translator turns one entry into Claude Code's form. The clients' keys do not clash, so it knows them all.
type translator struct {
	Server
	client   Client
	from, to rawjson.Object
	read     map[string]bool // the keys of from that are accounted for
}

func (t *translator) note(format string, args ...any) {
	const most = 20
	if note := fmt.Sprintf(format, args...); len(t.Notes) < most && !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// take returns the value of the first of keys that the entry has.
func (t *translator) take(keys ...string) rawjson.Value {
	for _, key := range keys {
		value := t.from.Get(key)
		if t.read[key] = true; value != nil && rawjson.Kind(value) != 'n' {
			return value
		}
	}
	return nil
}

func (t *translator) put(key string, value rawjson.Value) {
	t.to = append(t.to, rawjson.Member{Key: key, Value: value})
}

func (t *translator) translate(switchedOff bool) {
	if rawjson.True(t.take("sandboxEnabled")) {
		t.Err = fault.New(fault.Failure, "VS Code runs it in a sandbox, and here it would run without one").
			WithHint("if that is what you want, add it with patchbay add")
		return
	}
	declared := rawjson.String(t.take("type", "transport", "transportType"))
	if t.from.Get("command") != nil && (declared == "" || declared == "stdio" || declared == "local") {
		t.stdio()
	} else {
		t.remote(declared)
	}
	t.put("timeout", t.timeout())
	t.put("alwaysLoad", t.take("alwaysLoad"))
	t.put("allowedTools", toolNames(t.take("allowedTools", "includeTools", "enabled_tools")))
	t.put("disabledTools", toolNames(t.take("disabledTools", "excludeTools", "disabled_tools")))
	if disabled, enabled := t.take("disabled"), t.take("enabled"); switchedOff || rawjson.True(disabled) || string(enabled) == "false" {
		t.put("disabled", rawjson.Encode(true))
	}
	t.noteUnread("", t.from, t.read)
	t.Entry = t.to.Bytes()
}

func (t *translator) noteUnread(prefix string, object rawjson.Object, read map[string]bool) {
	var left []string
	for _, member := range object {
		if !read[member.Key] {
			left = append(left, prefix+member.Key)
		}
	}
	if len(left) > 0 {
		t.note("not carried over: %s", strings.Join(left, ", "))
	}
}

func (t *translator) stdio() {
	t.put("type", rawjson.Quote(string(config.Stdio)))
	t.put("command", t.text(t.take("command")))
	args := t.take("args")
	if args == nil || rawjson.Kind(args) == '[' {
		var translated []rawjson.Value
		for arg := range rawjson.Elements(args) {
			translated = append(translated, t.text(arg))
		}
		args = rawjson.Array(translated)
	}
	t.put("args", args)
	var forwarded rawjson.Object
	for variable := range rawjson.Elements(t.take("env_vars")) {
		name := cmp.Or(rawjson.String(variable), rawjson.String(rawjson.Get(variable, "name")))
		forwarded = append(forwarded, rawjson.Member{Key: name, Value: reference("", name)})
	}
	t.put("env", t.texts(forwarded, t.take("env"), nil))
	t.put("cwd", t.text(t.take("cwd")))
	t.put("envFile", t.text(t.take("envFile")))
}

func (t *translator) remote(declared string) {
	url := t.text(t.take("httpUrl", "url", "serverUrl"))
	address, _, _ := strings.Cut(rawjson.String(url), "?")
	switch {
	case url == nil:
		t.Err = fault.New(fault.Failure, "it has neither a command nor a url")
	case strings.HasPrefix(address, "unix:") || strings.HasPrefix(address, "pipe:"):
		t.Err = fault.New(fault.Failure, "it is reached through a socket or a named pipe, which an entry cannot name")
	}
	transport := config.TypeForURL(address)
	if declared == "sse" || declared == "" && path.Base(address) == "sse" && t.from.Get("httpUrl") == nil {
		transport = config.SSE
	}
	t.put("type", rawjson.Quote(string(transport)))
	t.put("url", url)

	var fromVariables rawjson.Object
	for header, variable := range rawjson.Members(t.take("env_http_headers")) {
		fromVariables = append(fromVariables, rawjson.Member{Key: header, Value: reference("", rawjson.String(variable))})
	}
	if variable := t.take("bearer_token_env_var"); variable != nil {
		fromVariables = append(fromVariables, rawjson.Member{Key: "Authorization", Value: reference("Bearer ", rawjson.String(variable))})
	}
	t.put("headers", t.texts(nil, t.take("headers", "http_headers"), fromVariables))
	t.put("headersHelper", t.take("headersHelper"))
	t.put("oauth", t.oauth())
}

func reference(prefix, variable string) rawjson.Value {
	return rawjson.Quote(prefix + "${" + variable + "}")
}

// texts translates the values of an object and lays it between weaker and stronger members.
func (t *translator) texts(weaker rawjson.Object, object rawjson.Value, stronger rawjson.Object) rawjson.Value {
	if object != nil && rawjson.Kind(object) != '{' {
		return object // The entry parser says what is wrong with it.
	}
	for key, value := range rawjson.Members(object) {
		if rawjson.Kind(value) == 'n' {
			t.note("not carried over: %s, which is null", key)
		} else {
			weaker = append(weaker, rawjson.Member{Key: key, Value: t.text(value)})
		}
	}
	if all := config.Members(append(weaker, stronger...).Bytes()); len(all) > 0 {
		return all.Bytes()
	}
	return nil
}

// timeout returns the limit on a call, in milliseconds.
func (t *translator) timeout() rawjson.Value {
	seconds := t.take("tool_timeout_sec")
	if seconds == nil {
		return t.take("timeout")
	}
	value, _ := strconv.ParseFloat(strings.Trim(string(seconds), `"`), 64)
	return strconv.AppendFloat(nil, math.Ceil(min(value, math.MaxInt32)*1000), 'f', -1, 64)
}

// toolNames drops the "(arguments)" that Gemini CLI allows after a name.
func toolNames(list rawjson.Value) rawjson.Value {
	if rawjson.Kind(list) != '[' {
		return list
	}
	names := stringsOf(list)
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, "(")
	}
	return rawjson.Encode(names)
}

func (t *translator) oauth() rawjson.Value {
	given := config.Members(t.take("oauth", "auth"))
	given = append(given, rawjson.Member{Key: "scopes", Value: t.take("scopes")}, rawjson.Member{Key: "resource", Value: t.take("oauth_resource")})
	var settings rawjson.Object
	read := map[string]bool{}
	for _, member := range given {
		key, value := member.Key, member.Value
		switch read[key] = true; key {
		case "clientId", "client_id", "CLIENT_ID":
			if key = "clientId"; strings.Contains(rawjson.String(value), "$") {
				t.note("variables do not expand in oauth.clientId; write the id itself there")
			}
		case "clientSecret", "client_secret", "CLIENT_SECRET":
			key, value = "clientSecretEnv", t.clientSecret(value)
		case "callbackPort", "callback_port":
			key = "callbackPort"
		case "scopes":
			if rawjson.Kind(value) == '[' {
				value = rawjson.Quote(strings.Join(stringsOf(value), " "))
			}
		case "resource", "authServerMetadataUrl":
		default:
			read[key], value = key == "enabled", nil
		}
		if value != nil {
			settings = settings.With(key, value)
		}
	}
	if t.noteUnread("oauth.", given, read); len(settings) == 0 {
		return nil
	}
	return settings.Bytes()
}

// clientSecret returns the name of the variable that holds the secret, or else sets the secret aside.
func (t *translator) clientSecret(value rawjson.Value) (variable rawjson.Value) {
	t.ClientSecret = rawjson.String(value)
	if !strings.HasPrefix(t.ClientSecret, "$") {
		return nil
	}
	translated := rawjson.String(t.text(value))
	for reference := range config.References(translated) {
		if reference.Start == 0 && reference.End == len(translated) {
			t.ClientSecret = ""
			return rawjson.Quote(reference.Name)
		}
	}
	return nil
}
