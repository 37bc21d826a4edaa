package resolve

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// An address is a URL in the one spelling that patterns are compared with.
type address struct {
	scheme, host, port string
	path, query        string // the query with its '?'
}

func parseAddress(raw string) (address, bool) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return address{}, false
	}
	a := address{scheme: u.Scheme, host: plainHost(u.Hostname()), path: removeDots(u.EscapedPath())}
	a.port = cmp.Or(strings.TrimLeft(u.Port(), "0"), defaultPort(u.Scheme))
	if u.RawQuery != "" || u.ForceQuery {
		a.query = "?" + escapeWide(u.RawQuery)
	}
	return a, true
}

// escapeWide escapes spaces and all that is not ASCII, as they are when a URL is sent.
func escapeWide(text string) string {
	var out []byte
	for _, c := range []byte(text) {
		if c == ' ' || c >= utf8.RuneSelf {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func defaultPort(scheme string) string {
	if scheme == "https" || scheme == "wss" {
		return "443"
	}
	return "80"
}

// plainHost spells a host as it is dialled.
func plainHost(host string) string {
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, _ := idna.Lookup.ToASCII(host) // It objects to a pattern's '*', but converts the rest.
		host = cmp.Or(ascii, host)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// removeDots resolves "." and ".." as a browser does, so that /api/../admin does not pass for /api/*.
func removeDots(escaped string) string {
	var kept []string
	segments := strings.Split(strings.TrimPrefix(escaped, "/"), "/")
	for i, segment := range segments {
		switch strings.ReplaceAll(strings.ToLower(segment), "%2e", ".") {
		case "..":
			kept = kept[:max(0, len(kept)-1)]
		case ".":
		default:
			kept = append(kept, segment)
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}

// A urlPattern is a serverUrl. Each part is matched apart, so that a '*' in the host cannot reach into the path.
type urlPattern struct {
	everything         bool
	scheme, host, port string // the port is "" for the scheme's default
	path               string // with any query; "" for any
}

func parsePattern(pattern string) urlPattern {
	scheme, rest, ok := strings.Cut(pattern, "://")
	if !ok {
		return urlPattern{everything: pattern == "*"}
	}
	p := urlPattern{scheme: strings.ToLower(scheme)}
	rest, _, _ = strings.Cut(rest, "#")
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		rest, p.path = rest[:end], "/"+escapeWide(strings.TrimPrefix(rest[end:], "/"))
	}
	host := rest[strings.LastIndexByte(rest, '@')+1:]
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, p.port = host[:colon], host[colon+1:]
	} else if strings.Contains(host, "*") {
		p.port = "*"
	}
	p.host = plainHost(strings.Trim(host, "[]"))
	return p
}

func (p urlPattern) matchesOrigin(a address) bool {
	return glob(p.scheme, a.scheme) && glob(p.host, a.host) && glob(cmp.Or(p.port, defaultPort(a.scheme)), a.port)
}

// allows is the narrow match, for an allowlist.
func (p urlPattern) allows(raw string) bool {
	a, ok := parseAddress(raw)
	partly := func(part string) bool { return part != "*" && strings.Contains(part, "*") }
	if partly(p.scheme) || partly(p.port) { // Claude Code matches nothing with these.
		return false
	}
	return p.everything || ok && p.matchesOrigin(a) && (p.path == "" || glob(p.path, a.path+a.query))
}

// denies is the wide match: it also catches the spellings that a server is likely to take for the same path.
func (p urlPattern) denies(raw string) bool {
	a, ok := parseAddress(raw)
	if p.everything || !ok || !p.matchesOrigin(a) {
		return p.everything
	}
	decoded, pattern, query := unescape(a.path), unescape(p.path), unescape(a.query)
	clean := strings.TrimSuffix(path.Clean(decoded), "/")
	return p.path == "" || glob(p.path, a.path+a.query) || slices.ContainsFunc([]string{decoded, clean, clean + "/"}, func(spelling string) bool {
		return glob(pattern, spelling) || glob(pattern, spelling+query)
	})
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// glob matches a text against a pattern in which '*' stands for any run of characters, and nothing else is special.
func glob(pattern, text string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !starred {
		return ok && text == ""
	}
	for ok {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		pattern = rest
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
