package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// ErrUnavailable means that no daemon runs or can be started. The work can be done in process instead.
var ErrUnavailable = errors.New("the daemon cannot be reached")

func dial(socket string) (net.Conn, error) {
	if err := checkPrivate(filepath.Dir(socket)); err != nil {
		return nil, err
	}
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
}

// start runs a daemon, unless another caller is just doing so, and connects to it.
func (a address) start(ctx context.Context, cacheDir string) (net.Conn, error) {
	if err := os.MkdirAll(filepath.Dir(a.socket), 0o700); err != nil {
		return nil, err
	}
	if err := checkPrivate(filepath.Dir(a.socket)); err != nil {
		return nil, err
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(filepath.Dir(a.socket), "start"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if socket, err := dial(a.socket); err == nil {
		return socket, nil
	}
	cmd := exec.Command(a.executable, "daemon", "run", cacheDir)
	cmd.Dir = filepath.VolumeName(a.executable) + string(filepath.Separator) // so that it keeps no folder busy
	detach(cmd)
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = ready.Close() })
	_, _ = io.ReadFull(ready, make([]byte, 1)) // If it failed instead, so will the dial.
	stop()
	_ = ready.Close()
	go cmd.Wait() //nolint:errcheck // only so that a long-lived caller is left no zombie
	return dial(a.socket)
}

// ask sends one request to a daemon that is running.
func ask(ctx context.Context, socket, method string) (rawjson.Value, error) {
	conn, err := dial(socket)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	l := newLine(conn, nil)
	defer l.close()
	go l.read()
	result, err := l.CallQuietly(ctx, &jsonrpc.Message{Method: method})
	if method == "stop" { // Whether or not it was answered, the end of the connection is the end of the process.
		select {
		case <-l.Done():
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return result, err
}

var errStuck = errors.New("the daemon does not answer")

// Describe returns the status of this build's daemon, or ErrUnavailable.
func Describe(ctx context.Context, cacheDir string) (status Status, err error) {
	at, err := locate(cacheDir)
	if err != nil {
		return status, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, patience, errStuck)
	defer stop()
	result, err := ask(ctx, at.socket, "status")
	if err == nil {
		err = rawjson.Decode(result, &status)
	}
	return status, err
}

// Stop ends the user's daemons, of whatever build, and returns their number once they and their servers are gone.
func Stop(ctx context.Context, cacheDir string) (stopped int, err error) {
	ctx, stop := context.WithTimeoutCause(ctx, 3*patience, errStuck)
	defer stop()
	dir := socketDir(cacheDir)
	entries, _ := os.ReadDir(dir) // With no folder there is no daemon.
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), socketSuffix) {
			continue
		}
		if _, err := ask(ctx, filepath.Join(dir, entry.Name()), "stop"); err == nil {
			stopped++
		} else if !errors.Is(err, ErrUnavailable) {
			return stopped, err
		}
	}
	return stopped, nil
}
