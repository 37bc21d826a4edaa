package transport

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestCloseLeavesNoRequestOnItsWay(t *testing.T) {
	for delay, wantAnswered := range map[time.Duration]bool{farewell / 2: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			answered := false
			h := &HTTP{URL: "http://server.test", Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.Method != http.MethodGet {
					return &http.Response{StatusCode: http.StatusAccepted, Body: http.NoBody}, nil
				}
				err := mcp.Pause(r.Context(), delay)
				if answered = err == nil; !answered {
					return nil, err
				}
				return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody}, nil
			})}}
			_ = h.Open(t.Context(), jsonrpc.NewConn(h.Send, nil))
			initialized := &jsonrpc.Message{Method: mcp.Initialized, Headers: map[string]string{mcp.HeaderVersion: mcp.NewestLegacy}}
			if err := h.Send(t.Context(), initialized); err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			if h.Close(); answered != wantAnswered || time.Since(began) > farewell {
				t.Errorf("a GET that takes %s: answered %t, closed after %s", delay, answered, time.Since(began))
			}
		})
	}
}
