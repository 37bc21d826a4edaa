package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Entry is one server as a file defines it, with its variables unexpanded. Only the fields of its Type are set.
type Entry struct {
	Type Type

	Command string
	Args    []string
	Env     []Pair
	Cwd     string
	EnvFile string

	URL           string
	Headers       []Pair
	HeadersHelper string
	OAuth         OAuth

	Timeout       time.Duration
	AlwaysLoad    *bool
	Disabled      bool
	DisabledTools []string
	AllowedTools  []string // nil allows all
}

// Pair is one variable or header.
type Pair struct{ Name, Value string }

// A Note is a remark on an entry that loads.
type Note struct {
	Message, Hint string
	repair        bool // Claude Code would refuse the entry
}

// ParseEntry reads one entry, which must be valid JSON. A form whose meaning is clear loads with a note.
func ParseEntry(raw rawjson.Value) (Entry, []Note, error) {
	if rawjson.Kind(raw) != '{' {
		return Entry{}, nil, fault.New(fault.Usage, "the entry is not an object").
			WithHint(`write {"command": "…", "args": […]} or {"type": "http", "url": "…"}`)
	}
	p := entryParser{fields: rawjson.Open(raw)}
	entry := p.entry()
	if p.err != nil {
		return Entry{}, nil, p.err
	}
	return entry, p.notes, nil
}

// ParseEntryStrict is for entries about to be stored: what ParseEntry would repair is an error.
func ParseEntryStrict(raw rawjson.Value) (Entry, []Note, error) {
	if !rawjson.Valid(raw) {
		return Entry{}, nil, fault.New(fault.Usage, "the entry is not valid JSON").WithHint("comments and trailing commas are not allowed")
	}
	entry, notes, err := ParseEntry(raw)
	if i := slices.IndexFunc(notes, func(n Note) bool { return n.repair }); i >= 0 {
		return Entry{}, nil, fault.New(fault.Usage, "%s", notes[i].Message).WithHint("%s", notes[i].Hint)
	}
	return entry, notes, err
}

// ParseType returns the transport that a "type" names.
func ParseType(name string) (Type, bool) {
	if name == "streamable-http" {
		return HTTP, true
	}
	return Type(name), slices.Contains([]Type{Stdio, HTTP, SSE, WebSocket}, Type(name))
}

// TypeForURL returns the transport that works for a URL: http falls back to SSE by itself.
func TypeForURL(url string) Type {
	if strings.HasPrefix(url, "ws://") || strings.HasPrefix(url, "wss://") {
		return WebSocket
	}
	return HTTP
}

// An entryParser keeps its first error, so that each field can be read in one line.
type entryParser struct {
	fields rawjson.Object
	notes  []Note
	err    error
}

func (p *entryParser) fail(hint, format string, args ...any) {
	if p.err == nil {
		p.err = fault.New(fault.Usage, format, args...).WithHint("%s", hint)
	}
}

func (p *entryParser) repaired(hint, format string, args ...any) {
	p.notes = append(p.notes, Note{fmt.Sprintf(format, args...) + "; Claude Code skips such an entry", hint, true})
}

func (p *entryParser) entry() Entry {
	e := Entry{Type: p.transport()}
	if e.Type == Stdio {
		e.Command, e.Args, e.Env = p.command(), p.list("args"), p.pairs("env")
		e.Cwd, e.EnvFile = p.text("cwd"), p.text("envFile")
	} else {
		e.URL, e.Headers, e.HeadersHelper = p.url(), p.pairs("headers"), p.text("headersHelper")
	}
	if e.Type == HTTP || e.Type == SSE {
		e.OAuth = p.oauth()
	}
	e.Timeout, e.AlwaysLoad = p.timeout(), p.flag("alwaysLoad")
	if disabled := p.flag("disabled"); disabled != nil {
		e.Disabled = *disabled
	}
	e.DisabledTools, e.AllowedTools = p.list("disabledTools"), p.list("allowedTools")

	p.ours(e.Cwd != "", "cwd", "")
	p.ours(e.EnvFile != "", "envFile", "")
	p.ours(e.Disabled, "disabled", "patchbay disable switches a server off for both")
	p.ours(len(e.DisabledTools) > 0, "disabledTools", "a permissions.deny rule in a settings file holds for both")
	p.ours(e.AllowedTools != nil, "allowedTools", "")
	return e
}

func (p *entryParser) ours(used bool, key, hint string) {
	if used {
		p.notes = append(p.notes, Note{Message: key + " has an effect in patchbay only; Claude Code ignores it", Hint: hint})
	}
}

func (p *entryParser) transport() Type {
	if p.get("type") != nil {
		name := p.text("type")
		transport, known := ParseType(name)
		if !known {
			p.fail(`use "stdio", "http", "sse" or "ws"`, "type %q is not a transport that can be configured", name)
		}
		return transport
	}
	switch {
	case p.fields.Get("command") != nil:
	case p.fields.Get(serversKey) != nil:
		p.fail("give only the entry that is inside it", "the entry is wrapped in %s", serversKey)
	case p.fields.Get("transport") != nil:
		p.fail(`write "type": "http" (or "sse" or "ws") and "url" in the entry itself`, `transport is another client's key; the entry has no "type"`)
	case p.fields.Get("url") != nil:
		p.fail(fmt.Sprintf(`add "type": %q to the entry (the others are "sse", "ws" and "stdio")`, TypeForURL(rawjson.String(p.fields.Get("url")))),
			`the entry has a url but no "type"`)
	default:
		p.foreignURL()
	}
	return Stdio
}

func (p *entryParser) foreignURL() {
	for _, key := range []string{"serverUrl", "httpUrl"} {
		if p.fields.Get(key) != nil {
			p.fail(`write "type": "http" and "url" in its place`, "%s is another client's key; the entry has no url", key)
		}
	}
}

func (p *entryParser) command() string {
	if rawjson.Kind(p.fields.Get("command")) == '[' {
		p.fail(`keep its first word as command and put the rest in "args"`, "command is a list, not a string")
	}
	command := p.text("command")
	if command == "" {
		p.fail(`name a program in "command", or give a remote server "type": "http" and a "url"`, "command is missing or empty")
	}
	return command
}

func (p *entryParser) url() string {
	if p.get("url") == nil {
		p.foreignURL()
		p.fail(`add "url": "https://…" to the entry`, "url is missing")
	}
	return p.text("url")
}

// get returns a field's value, or nil if it is missing or null.
func (p *entryParser) get(key string) rawjson.Value {
	value := p.fields.Get(key)
	if rawjson.Kind(value) == 'n' {
		p.repaired("remove the field", "%s is null", key)
		return nil
	}
	return value
}

func (p *entryParser) text(key string) string {
	if value := p.get(key); value != nil {
		return p.stringValue(key, value)
	}
	return ""
}

func (p *entryParser) stringValue(field string, value rawjson.Value) string {
	if rawjson.Kind(value) != '"' {
		p.fail("write it as text in double quotes", "%s must be a string", field)
	} else if !utf8.Valid(value) {
		p.fail("save the file as UTF-8", "%s has bytes that are not UTF-8", field)
	}
	return rawjson.String(value)
}

// scalar passes a number or a boolean on as it was typed, so that no digit is lost.
func (p *entryParser) scalar(field string, value rawjson.Value) string {
	if kind := rawjson.Kind(value); kind == '0' || kind == 't' || kind == 'f' {
		p.repaired("put the value in double quotes", "%s is not a string", field)
		return string(value)
	}
	return p.stringValue(field, value)
}

func (p *entryParser) list(key string) []string {
	value := p.get(key)
	if value == nil {
		return nil
	}
	if rawjson.Kind(value) != '[' {
		p.fail(fmt.Sprintf(`write %q: ["one", "two"]`, key), "%s must be a list of strings", key)
	}
	list := []string{}
	for element := range rawjson.Elements(value) {
		list = append(list, p.scalar(indexed(key, len(list)), element))
	}
	return list
}

func indexed(key string, index int) string { return key + "[" + strconv.Itoa(index) + "]" }

func (p *entryParser) pairs(key string) (pairs []Pair) {
	value := p.get(key)
	if value != nil && rawjson.Kind(value) != '{' {
		p.fail(fmt.Sprintf(`write %q: {"NAME": "value"}`, key), "%s must be an object of strings", key)
	}
	for _, member := range distinct(rawjson.Open(value)) {
		pairs = append(pairs, Pair{member.Key, p.scalar(key+"."+member.Key, member.Value)})
	}
	return pairs
}

func (p *entryParser) flag(key string) *bool {
	value := p.get(key)
	if value == nil {
		return nil
	}
	if kind := rawjson.Kind(value); kind != 't' && kind != 'f' {
		p.fail("write it without quotes", "%s must be true or false", key)
	}
	return new(rawjson.True(value))
}

func (p *entryParser) timeout() time.Duration {
	const longest = 1 << 40 // milliseconds; keeps the Duration from overflowing
	value := p.get("timeout")
	if value == nil {
		return 0
	}
	milliseconds, _ := strconv.ParseFloat(string(value), 64)
	if milliseconds <= 0 {
		p.fail(`write it in milliseconds and without quotes, as in "timeout": 60000`, "timeout must be a number above zero")
		return 0
	}
	if milliseconds < 1000 { // Other clients count seconds here.
		p.notes = append(p.notes, Note{
			Message: "timeout is in milliseconds, and one under 1000 is ignored",
			Hint:    fmt.Sprintf(`for seconds, write "timeout": %.0f`, milliseconds*1000),
		})
		return 0
	}
	return time.Duration(min(milliseconds, longest)) * time.Millisecond
}

func (p *entryParser) oauth() (settings OAuth) {
	value := p.get("oauth")
	if value != nil && rawjson.Kind(value) != '{' {
		p.fail(`write "oauth": {"clientId": "…"}`, "oauth must be an object")
	}
	for _, member := range rawjson.Open(value) { // One at a time, to name the field that is wrong.
		err := rawjson.Decode(rawjson.Object{member}.Bytes(), &settings)
		if member.Key == "callbackPort" && (err != nil || settings.CallbackPort < 1 || settings.CallbackPort > 65535) {
			p.fail("write it without quotes", "oauth.callbackPort must be a number from 1 to 65535")
		} else if err != nil {
			p.fail("write it as text in double quotes; scopes are separated by spaces", "oauth.%s must be a string", member.Key)
		}
	}
	if address := settings.AuthServerMetadataURL; address != "" && !strings.HasPrefix(address, "https://") {
		p.fail("", "oauth.authServerMetadataUrl must start with https://")
	}
	return settings
}
