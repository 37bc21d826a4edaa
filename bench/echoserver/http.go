package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

func (s server) routes() http.Handler {
	events := &eventStreams{server: s}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /http", s.serveStreamable)
	mux.HandleFunc("GET /sse", events.open)
	mux.HandleFunc("POST /sse/{stream}", events.post)
	mux.HandleFunc("GET /ws", s.serveWebSocket)
	return mux
}

func (s server) serveStreamable(w http.ResponseWriter, r *http.Request) {
	message, _ := io.ReadAll(r.Body)
	answer := s.answer(message)
	if answer == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer)
}

func (s server) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for err == nil {
		var message []byte
		_, message, err = conn.Read(r.Context())
		if answer := s.answer(message); answer != nil {
			err = conn.Write(r.Context(), websocket.MessageText, answer)
		}
	}
}

// eventStreams is the older HTTP transport, in which answers go down a stream that the client opened first.
type eventStreams struct {
	server
	streams sync.Map // of chan []byte, by name
}

func (e *eventStreams) open(w http.ResponseWriter, r *http.Request) {
	name, answers := rand.Text(), make(chan []byte, 64)
	e.streams.Store(name, answers)
	defer e.streams.Delete(name)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: endpoint\ndata: /sse/%s\n\n", name)
	for http.NewResponseController(w).Flush() == nil {
		select {
		case answer := <-answers:
			fmt.Fprintf(w, "event: message\ndata: %s\n", answer)
		case <-r.Context().Done():
			return
		}
	}
}

func (e *eventStreams) post(w http.ResponseWriter, r *http.Request) {
	answers, ok := e.streams.Load(r.PathValue("stream"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	message, _ := io.ReadAll(r.Body)
	if answer := e.answer(message); answer != nil {
		answers.(chan []byte) <- answer
	}
	w.WriteHeader(http.StatusAccepted)
}
