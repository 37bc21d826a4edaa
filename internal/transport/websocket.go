package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

// WebSocket follows the TypeScript SDK, as the specification has no such transport: the subprotocol
// is "mcp", and each text frame holds one message.
type WebSocket struct {
	URL    string
	Client *http.Client

	socket *websocket.Conn
	conn   *jsonrpc.Conn
	queue  chan *jsonrpc.Message
	closed chan struct{}
	life   context.Context
	end    context.CancelFunc
}

// Open makes the handshake.
func (w *WebSocket) Open(ctx context.Context, conn *jsonrpc.Conn) error {
	//nolint:bodyclose // the library owns the body
	socket, response, err := websocket.Dial(ctx, w.URL, &websocket.DialOptions{HTTPClient: w.Client, Subprotocols: []string{"mcp"}})
	defer w.Client.CloseIdleConnections() // A redirect or a refusal leaves one.
	if err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols {
		return statusError(response)
	} else if err != nil {
		return withoutURL(err)
	}
	socket.SetReadLimit(jsonrpc.MaxMessage)
	w.socket, w.conn = socket, conn
	w.queue, w.closed = make(chan *jsonrpc.Message), make(chan struct{})
	w.life, w.end = context.WithCancel(context.Background())
	go func() { conn.Fail(w.read()) }()
	go w.write()
	return nil
}

func (w *WebSocket) read() error {
	for {
		_, data, err := w.socket.Read(w.life)
		if errors.Is(err, websocket.ErrMessageTooBig) {
			return jsonrpc.ErrTooLarge
		} else if err != nil {
			return fmt.Errorf("the connection was lost: %w", err)
		}
		if err := jsonrpc.ParseEach(data, func(m *jsonrpc.Message) { w.conn.Receive(w.life, m) }); isGarbled(err) {
			return err
		}
	}
}

// write has a goroutine of its own because the library closes the socket when a writer's context ends,
// and one caller giving up must not cut off the others.
func (w *WebSocket) write() {
	defer close(w.closed)
	for {
		select {
		case m := <-w.queue:
			if err := w.socket.Write(w.life, websocket.MessageText, m.Bytes()); err != nil {
				w.conn.Fail(fmt.Errorf("the connection was lost: %w", err))
			}
		case <-w.conn.Done():
			_ = w.socket.Close(websocket.StatusNormalClosure, "")
			return
		}
	}
}

// Send hands a message to the writer.
func (w *WebSocket) Send(ctx context.Context, m *jsonrpc.Message) error {
	select {
	case w.queue <- m:
		return nil
	case <-w.conn.Done():
		return jsonrpc.Undelivered(w.conn.Err())
	case <-ctx.Done():
		return jsonrpc.Undelivered(context.Cause(ctx))
	}
}

// Close gives the closing handshake a moment, then cuts the socket.
func (w *WebSocket) Close() {
	w.conn.Fail(mcp.ErrClosed)
	select {
	case <-w.closed:
	case <-time.After(farewell):
	}
	w.end()
}
