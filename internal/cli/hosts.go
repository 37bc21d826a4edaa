package cli

import (
	"context"
	"errors"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/daemon"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

// hosts holds what a command has opened, so that it is opened once and closed at the end.
type hosts struct {
	inProcess *patchbay.Host
	inDaemon  *daemon.Client
}

// local returns a host in this process.
func (a *app) local(ctx context.Context) (host *patchbay.Host, err error) {
	if a.inProcess == nil {
		go a.guard() // while the files are read
		defer a.guard()
		a.inProcess, err = patchbay.Open(ctx, a.options)
	}
	return a.inProcess, err
}

// host returns the daemon's host, starting the daemon if need be, or else the local one.
func (a *app) host(ctx context.Context) (service.Host, error) { return a.reach(ctx, true) }

// hostIfRunning is host for a command that must not start the daemon.
func (a *app) hostIfRunning(ctx context.Context) (service.Host, error) { return a.reach(ctx, false) }

func (a *app) reach(ctx context.Context, mayStart bool) (service.Host, error) {
	if a.inDaemon == nil && !a.noDaemon {
		var err error
		if a.inDaemon, err = daemon.Dial(ctx, a.options, mayStart); err != nil && !errors.Is(err, daemon.ErrUnavailable) {
			return nil, err
		}
		a.noDaemon = err != nil && mayStart
	}
	if a.inDaemon != nil {
		return a.inDaemon, nil
	}
	return a.local(ctx)
}

// usingHost runs a request, and runs it again if the person then approves the server that stood in its way.
func (a *app) usingHost(ctx context.Context, request func(service.Host) error) error {
	host, err := a.host(ctx)
	if err != nil {
		return err
	}
	return a.withConsent(ctx, func() error { return request(host) })
}

// settingsEnv is the environment in which ENABLE_TOOL_SEARCH and MAX_MCP_OUTPUT_TOKENS are looked up.
func (a *app) settingsEnv(ctx context.Context) ([]string, error) {
	host, err := a.local(ctx)
	if err != nil {
		return nil, err
	}
	return host.Env(), nil
}

func (a *app) closeHosts() {
	if a.inDaemon != nil {
		_ = a.inDaemon.Close()
	}
	if a.inProcess != nil {
		_ = a.inProcess.Close()
	}
}
