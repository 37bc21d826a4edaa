package mcpserver

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard lets through only requests that carry the token and cannot come from a foreign web page.
type Guard struct {
	Next  http.Handler
	Token string
	Hosts []string // the names by which the server is reached, other than localhost and addresses
}

func (g Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch out := (reply{w: w}); {
	case !g.admitsHost(r.Host):
		out.refuse(http.StatusForbidden, "the Host header names another server")
	case !g.admitsOrigin(r.Header.Get("Origin")):
		out.refuse(http.StatusForbidden, "requests from that Origin are not served")
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) != 1:
		w.Header().Set("WWW-Authenticate", `Bearer realm="patchbay"`)
		out.refuse(http.StatusUnauthorized, "the request needs the header Authorization: Bearer TOKEN")
	default:
		g.Next.ServeHTTP(w, r)
	}
}

// admitsHost takes any address, since DNS rebinding needs a name.
func (g Guard) admitsHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || g.knows(name)
}

func (g Guard) admitsOrigin(origin string) bool {
	if origin == "" {
		return true
	}
	page, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(page.Hostname())
	return address.IsLoopback() || g.knows(page.Hostname())
}

func (g Guard) knows(name string) bool {
	is := func(known string) bool { return name != "" && strings.EqualFold(name, known) }
	return is("localhost") || slices.ContainsFunc(g.Hosts, is)
}
