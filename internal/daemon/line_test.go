package daemon

import (
	"bytes"
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestAPayloadOfAnyBytesAndSizeCrosses(t *testing.T) {
	ours, theirs := net.Pipe()
	asking := newLine(ours, nil)
	echoing := newLine(theirs, func(_ context.Context, m *jsonrpc.Message) (rawjson.Value, error) { return m.Params, nil })
	for _, l := range []*line{asking, echoing} {
		go l.read()
		defer l.close()
	}
	for _, sent := range [][]byte{nil, []byte("{\n \xff\x00"), make([]byte, jsonrpc.MaxMessage+1)} {
		if got, err := asking.Call(t.Context(), &jsonrpc.Message{Method: "echo", Params: sent}); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("%d bytes came back as %d, %v", len(sent), len(got), err)
		}
	}
}

func TestAStalledCallerHoldsUpItsServerOnceAndLaterHearsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		c := &session{line: newLine(ours, nil)}
		defer c.line.close()
		report := c.caller(t.Context(), request{Offers: offers{Progress: true}}).Progress
		heard := func() float64 {
			m, err := readFrame(theirs)
			if err != nil {
				t.Fatal(err)
			}
			about, _ := decode[callback](m.Params)
			synctest.Wait()
			return about.Progress.Done
		}
		start := time.Now()
		for done := range 100 {
			report(patchbay.Progress{Done: float64(done)})
		}
		if waited, first := time.Since(start), heard(); waited != time.Second || first != 0 {
			t.Errorf("the server waited %s, and the caller first heard %v", waited, first)
		}
		if report(patchbay.Progress{Done: 100}); heard() != 100 {
			t.Error("the caller missed a report after it had woken")
		}
	})
}
