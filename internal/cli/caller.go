package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// withCaller lets requests reach the person who ran the command: notices go to stderr, and on a terminal
// so do questions. With no terminal the callbacks are missing, so servers are not told that anyone can answer.
func (a *app) withCaller(ctx context.Context) context.Context {
	return patchbay.WithCaller(ctx, (&console{app: a}).caller())
}

// withProgress is withCaller with a progress line on a terminal. settle removes the line for good,
// and has to run before anything else is printed.
func (a *app) withProgress(ctx context.Context) (_ context.Context, settle func()) {
	c := &console{app: a}
	caller := c.caller()
	if a.stderr.terminal && a.env().Get("TERM") != "dumb" {
		caller.Progress = c.progress
	}
	return patchbay.WithCaller(ctx, caller), func() { c.hold(1) }
}

// A console shares stderr between callbacks that may run at the same time.
type console struct {
	*app
	turn sync.Mutex // held for the whole of a question

	mu    sync.Mutex
	shown bool // a progress line is on the screen
	holds int  // reasons not to draw one
}

func (c *console) caller() patchbay.Caller {
	caller := patchbay.Caller{Notice: func(remark string) {
		c.hold(1)
		defer c.hold(-1)
		c.remark("%s", remark)
	}}
	if c.interactive() {
		caller.Confirm = func(ctx context.Context, question string) bool {
			defer c.takeTurn()()
			return ctx.Err() == nil && c.confirm(ctx, question)
		}
		caller.Elicit = func(ctx context.Context, server string, params rawjson.Value) (rawjson.Value, error) {
			defer c.takeTurn()()
			return c.elicit(ctx, server, params)
		}
	}
	return caller
}

func (c *console) takeTurn() (release func()) {
	c.turn.Lock()
	c.hold(1)
	return func() {
		c.hold(-1)
		c.turn.Unlock()
	}
}

const eraseLine = "\r\x1b[K"

func (c *console) hold(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds += change; c.shown {
		c.stderr.printf(eraseLine)
		c.shown = false
	}
}

func (c *console) progress(report patchbay.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds > 0 {
		return
	}
	// A line that wrapped could not be erased, and wide characters make its width hard to know.
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
	line := text.Cut(progressLine(report), cmp.Or(c.stderr.width(), 80)-1)
	c.stderr.printf("%s", eraseLine+noWrap+c.stderr.paint(text.Dim, line)+wrap)
	c.shown = true
}

func progressLine(report patchbay.Progress) string {
	const barWidth = 20
	amount := strconv.FormatFloat(report.Done, 'f', -1, 64)
	if report.Total > 0 {
		share := min(max(report.Done/report.Total, 0), 1)
		filled := int(share * barWidth)
		amount = fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), 100*share)
	}
	return amount + " " + text.Line(report.Message)
}
