//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	protocolVersion  = "2025-06-18"
	initializeParams = `{"protocolVersion":"` + protocolVersion + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	initialized      = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"

	// What is asked of the echo server, and what must come back.
	echoed        = "hello-1729"
	echoArguments = `{"text":"` + echoed + `"}`
	blobEnd       = "the end"
	query         = "create a branch"
	found         = "create_branch"
)

func message(id int64, method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

// A client puts load on an MCP server or gateway. It shares no code with patchbay, and is safe for concurrent use.
type client struct {
	lastID atomic.Int64
	// exchange sends a message and returns the answer with the same id. Id 0 is a notification.
	exchange func(id int64, message []byte) ([]byte, error)
	stop     func()
}

func (c *client) request(method, params string) ([]byte, error) {
	id := c.lastID.Add(1)
	return c.exchange(id, message(id, method, params))
}

func (c *client) ask(want, method, params string) step {
	return timed(want, func() ([]byte, error) { return c.request(method, params) })
}

func (c *client) call(want, params string) step { return c.ask(want, "tools/call", params) }

// greet returns a client in any case. If err is set or the handshake fails, so does each of its requests.
func (c *client) greet(err error) *client {
	if err == nil {
		_, err = c.ask("protocolVersion", "initialize", initializeParams)()
	}
	if err == nil {
		_, err = c.exchange(0, []byte(initialized))
	}
	if err != nil {
		return &client{exchange: func(int64, []byte) ([]byte, error) { return nil, err }, stop: func() {}}
	}
	return c
}

var idMember = regexp.MustCompile(`"id": ?(\d+)`)

// answerID parses a message, as any client must. Of a large one it reads only the ends, since
// encoding/json would take longer than the programs that are being timed.
func answerID(line []byte) int64 {
	if len(line) > 64<<10 {
		match := idMember.FindSubmatch(slices.Concat(line[:64], line[len(line)-64:]))
		if match == nil {
			return 0
		}
		id, _ := strconv.ParseInt(string(match[1]), 10, 64)
		return id
	}
	var envelope struct {
		ID     int64
		Method string
		Result json.RawMessage
	}
	if json.Unmarshal(line, &envelope) != nil || envelope.Method != "" {
		return 0
	}
	return envelope.ID
}

// connect starts a command and speaks to it on its standard streams.
func (w *world) connect(words ...string) *client {
	cmd := w.command(words...)
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	stop, err := w.start(cmd)
	var waiting sync.Map // of chan []byte, by id
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for lines := bufio.NewReaderSize(stdout, 64<<10); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			if answer, ok := waiting.LoadAndDelete(answerID(line)); ok {
				answer.(chan []byte) <- line
			}
		}
	}()
	exchange := func(id int64, message []byte) ([]byte, error) {
		answer := make(chan []byte, 1)
		if id != 0 {
			waiting.Store(id, answer)
		}
		if _, err := stdin.Write(message); err != nil || id == 0 {
			return nil, err
		}
		select {
		case line := <-answer:
			return line, nil
		case <-ended:
			return nil, fmt.Errorf("%q ended", words)
		case <-time.After(patience):
			return nil, fmt.Errorf("%q does not answer", words)
		}
	}
	return (&client{exchange: exchange, stop: stop}).greet(err)
}

// connectHTTP starts a command as listen does, and speaks streamable HTTP to it at path.
func (w *world) connectHTTP(path string, words ...string) *client {
	address, err := w.listen(words...)
	session := &httpSession{
		url:    "http://" + address + path,
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers, DisableCompression: true, ResponseHeaderTimeout: patience}},
		header: http.Header{
			"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"},
			"Authorization": {"Bearer " + gatewayToken}, "Mcp-Protocol-Version": {protocolVersion},
		},
	}
	return (&client{exchange: session.exchange}).greet(err)
}

type httpSession struct {
	url    string
	client *http.Client
	header http.Header
}

func (s *httpSession) exchange(id int64, message []byte) ([]byte, error) {
	request := must(http.NewRequest(http.MethodPost, s.url, bytes.NewReader(message)))
	request.Header = s.header
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if session := response.Header.Get("Mcp-Session-Id"); id == 1 && session != "" {
		s.header = s.header.Clone()
		s.header.Set("Mcp-Session-Id", session)
	}
	if err != nil || id == 0 {
		return nil, err
	}
	// This finds a body of JSON on one line as well as the data of an event.
	for line := range bytes.Lines(body) {
		if line = bytes.TrimPrefix(line, []byte("data:")); answerID(line) == id {
			return line, nil
		}
	}
	return nil, errors.New(response.Status + " without an answer: " + string(body[:min(len(body), 400)]))
}
