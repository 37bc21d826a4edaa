package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

const callbackPath = "/callback"

// A callback is the loopback address to which the provider sends the browser back.
type callback struct {
	server   string // the name of the MCP server, for the page
	redirect string
	state    string

	http    http.Server
	answers chan url.Values
	done    chan struct{} // closed once outcome is set
	outcome error
}

// listen opens a callback on the given port. If that is zero, it tries the port of the last login's redirect,
// for which a registration may still be good, and then any.
func listen(ctx context.Context, server, host string, port int, lastRedirect string) (*callback, error) {
	host = cmp.Or(host, "localhost")
	if host != "localhost" && host != "127.0.0.1" {
		return nil, fault.New(fault.Usage, `the "oauth.callbackHost" of %s is %q`, server, host).WithHint(`use "localhost" or "127.0.0.1"`)
	}
	ports := []int{port}
	if port == 0 {
		ports = []int{0, 0, 0} // One that is free for IPv4 may be taken for IPv6.
		if last, err := url.Parse(lastRedirect); err == nil {
			ports[0], _ = strconv.Atoi(last.Port())
		}
	}
	var listeners []net.Listener
	var err error
	for _, port := range ports {
		if listeners, err = bind(ctx, host, port); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fault.New(fault.Failure, "cannot listen on port %d for the login's answer: %w", port, err).
			WithHint(`end the program that uses it, or choose another with --callback-port or the entry's "oauth.callbackPort"`)
	}
	c := &callback{
		server: server, state: rand.Text(), answers: make(chan url.Values, 1), done: make(chan struct{}),
		redirect: "http://" + net.JoinHostPort(host, portOf(listeners[0])) + callbackPath,
	}
	c.http.Handler, c.http.ErrorLog, c.http.ReadHeaderTimeout = c, log.New(io.Discard, "", 0), providerTimeout
	for _, listener := range listeners {
		go c.http.Serve(listener) //nolint:errcheck // It ends when finish closes the listener.
	}
	return c, nil
}

// bind listens wherever a browser may look for host: "localhost" is also ::1, on a machine that has IPv6.
func bind(ctx context.Context, host string, port int) ([]net.Listener, error) {
	var sockets net.ListenConfig
	four, err := sockets.Listen(ctx, "tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil || host != "localhost" {
		return []net.Listener{four}, err
	}
	six, err := sockets.Listen(ctx, "tcp6", net.JoinHostPort("::1", portOf(four)))
	const windowsAddressInUse = syscall.Errno(10048)
	switch {
	case err == nil:
		return []net.Listener{four, six}, nil
	case errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse):
		four.Close()
		return nil, err
	}
	return []net.Listener{four}, nil
}

func portOf(listener net.Listener) string { return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) }

func (c *callback) ours(answer url.Values) bool {
	return subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(c.state)) == 1
}

// ServeHTTP takes the browser's answer. A request without our state, from an old tab or from any
// web page that tries the port, neither completes the login nor ends it.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := r.URL.Query()
	switch {
	case r.URL.Path != callbackPath:
		http.NotFound(w, r)
		return
	case !c.ours(answer):
		writePage(w, http.StatusBadRequest, "This is not the current login", "Close this tab and use the address that patchbay showed last.")
		return
	}
	c.deliver(answer)
	<-c.done
	if c.outcome != nil {
		writePage(w, http.StatusBadRequest, "Not logged in to "+c.server, c.outcome.Error())
	} else {
		writePage(w, http.StatusOK, "Logged in to "+c.server, "You can close this tab and return to patchbay.")
	}
}

// deliver passes on the first answer; a reload of the page brings the same one again.
func (c *callback) deliver(answer url.Values) {
	select {
	case c.answers <- answer:
	default:
	}
}

// wait returns the provider's answer, from the browser or from paste, whichever is first.
func (c *callback) wait(ctx context.Context, paste func(context.Context, error) (string, error)) (url.Values, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if paste != nil {
		go c.takePasted(ctx, paste)
	}
	select {
	case answer := <-c.answers:
		return answer, nil
	case <-ctx.Done():
		return nil, fault.New(fault.NeedsAuth, "the login to %s was not finished: %w", c.server, context.Cause(ctx))
	}
}

func (c *callback) takePasted(ctx context.Context, paste func(context.Context, error) (string, error)) {
	for problem := error(nil); ctx.Err() == nil; {
		line, err := paste(ctx, problem)
		if err != nil {
			return
		}
		_, query, _ := strings.Cut(strings.Trim(line, " \t\r\n\"'<>"), "?")
		query, _, _ = strings.Cut(query, "#")
		switch answer, _ := url.ParseQuery(query); {
		case !answer.Has("code") && !answer.Has("error"):
			problem = fault.New(fault.Usage, "that is not the address that the login ends at, which starts with %s?", c.redirect)
		case !c.ours(answer):
			problem = fault.New(fault.Usage, "that address belongs to another login, or is cut short")
		default:
			c.deliver(answer)
			return
		}
	}
}

// finish tells a waiting browser how the login ended, and stops listening.
func (c *callback) finish(outcome error) {
	c.outcome = outcome
	close(c.done)
	// Browsers open spare connections, which Shutdown would wait seconds for.
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = c.http.Shutdown(ctx)
	c.http.Close()
}
