package jsonrpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestParseTellsNoiseFromDamage(t *testing.T) {
	for line, want := range map[string]error{
		`{"jsonrpc":"2.0","id":9007199254740993,"result":{}}`:     nil,
		` {"result":null,"error":null,"id":"a","jsonrpc":"2.0"} `: nil,
		`{"jsonrpc":"2.0","id":null,"error":"just text"}`:         nil,
		`Listening on stdio`:                                           ErrNotMessage,
		`{"level":"info","id":1,"method":"GET"}`:                       ErrNotMessage,
		`{'jsonrpc': '2.0'}`:                                           ErrNotMessage,
		`sent {"jsonrpc":"2.0","id":1,"method":"ping"}`:                ErrNotMessage,
		`{"result":{"n":NaN},"jsonrpc":"2.0","id":1}`:                  ErrMalformed,
		`{"jsonrpc":"2.0","id":1,"result":` + strings.Repeat("[", 1e5): ErrMalformed,
	} {
		if _, err := Parse([]byte(line)); !errors.Is(err, want) {
			t.Errorf("%.60s: got %v, want %v", line, err, want)
		}
	}
}

func TestNestingIsRefusedByItsLimit(t *testing.T) {
	nested := func(levels int) error {
		_, err := Parse([]byte(`{"jsonrpc":"2.0","id":1,"result":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"))
		return err
	}
	if at, past := nested(10_000), nested(10_001); at != nil || past == nil || !strings.Contains(past.Error(), "limit of 10,000 levels") {
		t.Errorf("at the limit: %v; past it: %v", at, past)
	}
}

func FuzzFraming(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"a","params":{"n":` + "\r\n" + `1e999}}`))
	f.Add([]byte(`[{"jsonrpc":"2.0","id":"x","error":{"code":1,"message":"\ud800","data":[` + "\n" + `]}},7]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = ParseEach(data, func(m *Message) {
			line := m.Bytes()
			again, err := Parse(line)
			if err != nil || bytes.ContainsAny(line, "\r\n") || !rawjson.Valid(line) || !bytes.Equal(again.Bytes(), line) {
				t.Fatalf("%q became %q: %v", data, line, err)
			}
		})
	})
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestLinesOfAnyLengthUpToTheLimit(t *testing.T) {
	long := strings.Repeat("x", 3*bufferSize)
	lines := NewLineReader(strings.NewReader("a\r\n\n" + long + "\nlast"))
	for _, want := range []string{"a", "", long, "last"} {
		if got, err := lines.Next(); string(got) != want || err != nil {
			t.Fatalf("got %.20q, %v; want %.20q", got, err, want)
		}
	}
	if _, err := lines.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
	if _, err := NewLineReader(endless{}).Next(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v for a line without end", err)
	}
}

func TestCallerCanGiveUpOnAPeerThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, pipe := io.Pipe()
		defer unread.Close()
		conn := NewConn(NewLineWriter(pipe).Send, nil)
		ctx, cancel := context.WithCancel(t.Context())
		failures := make(chan error)
		for range 500 {
			go func() {
				_, err := conn.Call(ctx, &Message{Method: "big", Params: rawjson.Quote(strings.Repeat("x", 1000))})
				failures <- err
			}()
		}
		synctest.Wait()
		cancel()
		for range 500 {
			if err := <-failures; !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
		}
	})
}

func TestCancelledRequestIsNotAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent []string
		conn := NewConn(func(_ context.Context, m *Message) error {
			sent = append(sent, string(m.Bytes()))
			return nil
		}, func(ctx context.Context, m *Message) (rawjson.Value, error) {
			if m.Method == "wait" {
				<-ctx.Done()
			}
			return m.Params, nil
		})
		for _, line := range []string{
			`{"jsonrpc":"2.0","id":"1","method":"wait"}`,
			`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"1"}}`,
			`{"jsonrpc":"2.0","id":9007199254740993,"method":"echo","params":[]}`,
		} {
			_ = ParseEach([]byte(line), func(m *Message) { conn.Receive(t.Context(), m) })
		}
		conn.Wait()
		conn.Fail(io.EOF)
		if want := `{"jsonrpc":"2.0","id":9007199254740993,"result":[]}`; len(sent) != 1 || sent[0] != want {
			t.Errorf("sent %q", sent)
		}
	})
}

func TestNoCallSucceedsOnALostConnection(t *testing.T) {
	const callers = 5000 // so many that the first wake before the last is told
	lost := errors.New("lost")
	var sent, ended sync.WaitGroup
	sent.Add(callers)
	conn := NewConn(func(context.Context, *Message) error { sent.Done(); return nil }, nil)
	var wrong atomic.Int64
	for range callers {
		ended.Go(func() {
			if _, err := conn.Call(t.Context(), &Message{Method: "m"}); !errors.Is(err, lost) {
				wrong.Add(1)
			}
		})
	}
	sent.Wait()
	conn.Fail(lost)
	if ended.Wait(); wrong.Load() > 0 {
		t.Errorf("%d calls were not told of the loss", wrong.Load())
	}
}
