package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const helperTimeout = 10 * time.Second

// headers are an entry's own, overlaid with those of one run of its helper. They never change once made.
type headers struct {
	values  map[string]string
	printed []string // the helper's values that could be secrets
	failure error    // why the helper added nothing
}

func (h *headers) equal(other *headers) bool { return maps.Equal(h.values, other.values) }

// addTo returns a copy of r with the headers. Those that the protocol has set stay:
// an entry's "Accept: application/json" would otherwise turn streams away.
func (h *headers) addTo(r *http.Request, withAuthorization bool) *http.Request {
	r = r.Clone(r.Context())
	for name, value := range h.values {
		switch {
		case name == "Host":
			r.Host = value
		case name == "Authorization" && !withAuthorization:
		case name == "Authorization" || r.Header[name] == nil:
			r.Header.Set(name, value)
		}
	}
	return r
}

// A helper runs an entry's headersHelper, if it has one, and keeps what it printed.
type helper struct {
	static  map[string]string
	command *config.Helper
	timeout time.Duration

	running *semaphore.Weighted
	latest  atomic.Pointer[headers]
}

func newHelper(launch config.Launch) *helper {
	h := &helper{static: launch.Headers, command: launch.Helper, timeout: helperTimeout, running: semaphore.NewWeighted(1)}
	if h.command == nil {
		h.latest.Store(&headers{values: h.static})
	}
	return h
}

// headers returns the latest headers. It runs the helper if there are none yet, or if they are the rejected ones,
// so requests that were rejected together share one run. It fails only if ctx ends.
func (h *helper) headers(ctx context.Context, rejected *headers) (*headers, error) {
	if latest := h.latest.Load(); h.command == nil || latest != nil && latest != rejected {
		return latest, nil
	}
	if err := h.running.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.running.Release(1)
	if latest := h.latest.Load(); latest != nil && latest != rejected {
		return latest, nil
	}
	fresh, err := h.run(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil { // As in Claude Code, the entry's own headers then go alone.
		fresh = &headers{values: h.static, failure: fmt.Errorf("its headersHelper failed: %w", err)}
	}
	h.latest.Store(fresh)
	return fresh, nil
}

// run never quotes what the helper wrote, on either stream, since that is where its secrets are.
func (h *helper) run(ctx context.Context) (*headers, error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	process, err := child.Start(inShell(h.command), nil)
	if err != nil {
		return nil, err
	}
	defer process.Stop()
	context.AfterFunc(ctx, process.Stop)
	process.Stdin.Close()
	output, err := io.ReadAll(io.LimitReader(process.Stdout, maxDocument+1))
	if len(output) > maxDocument {
		return nil, errors.New("its output is past the limit of 1 MiB")
	}
	<-process.Done()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("it took more than %v", h.timeout)
	case process.Exit() != "exit status 0":
		return nil, errors.New(process.Exit())
	case err != nil:
		return nil, err
	}
	return overlay(h.static, output)
}

func inShell(command *config.Helper) config.Launch {
	launch := config.Launch{Command: "/bin/sh", Args: []string{"-c", command.Command}, Dir: command.Dir, Env: command.Env}
	if runtime.GOOS == "windows" {
		// As an argument the line would be quoted by rules that cmd.exe does not follow. "call" expands its variables.
		launch.Command, launch.Args = "cmd.exe", []string{"/d", "/c", "call", "%PATCHBAY_HELPER%"}
		launch.Env = launch.Env.With("PATCHBAY_HELPER", command.Command)
	}
	return launch
}

func overlay(static map[string]string, output []byte) (*headers, error) {
	var printed map[string]string
	if rawjson.Decode(bytes.TrimPrefix(output, []byte("\ufeff")), &printed) != nil || printed == nil {
		return nil, errors.New("it did not print a JSON object of strings")
	}
	h := &headers{values: map[string]string{}}
	maps.Copy(h.values, static)
	for name, value := range printed {
		if value = strings.TrimSpace(value); !validHeader(name, value) {
			return nil, errors.New("it printed a header that HTTP does not allow")
		}
		h.values[http.CanonicalHeaderKey(name)] = value
		// Masking a scheme such as "Bearer", or a short value, would only garble messages.
		const shortestSecret = 8
		if secret := value[strings.LastIndexByte(value, ' ')+1:]; len(secret) >= shortestSecret {
			h.printed = append(h.printed, secret)
		}
	}
	return h, nil
}
