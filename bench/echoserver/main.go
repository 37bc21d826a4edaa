// Echoserver is an MCP server that does next to no work, so that a timing shows what lies between it and its caller.
// It shares no code with patchbay, so tuning patchbay never moves the floor.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

func main() {
	var s server
	flag.StringVar(&s.name, "name", "s1", "the server's name, which its tools' descriptions mention")
	flag.IntVar(&s.tools, "tools", 50, "how many tools to list")
	delay := flag.Duration("delay", 0, "how long to take to start")
	port := flag.String("port", "", "serve /http, /sse and /ws on this loopback port, and not stdio")
	flag.Parse()

	time.Sleep(*delay)
	if *port != "" {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+*port, s.routes()))
	}
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadBytes('\n')
		if err != nil {
			return
		}
		if _, err := os.Stdout.Write(s.answer(line)); err != nil {
			return
		}
	}
}

type server struct {
	name  string
	tools int
}

type params struct {
	ProtocolVersion, Name, URI string
	Arguments                  struct {
		Text  json.RawMessage
		Bytes int
	}
}

// answer returns a line, or nothing for a message that is not a request.
func (s server) answer(message []byte) []byte {
	var request struct {
		ID     json.RawMessage
		Method string
		Params params
	}
	if json.Unmarshal(message, &request) != nil || request.ID == nil || request.Method == "" {
		return nil
	}
	line := append([]byte(`{"jsonrpc":"2.0","id":`), request.ID...)
	if result := s.result(request.Method, request.Params); result != "" {
		return append(append(append(line, `,"result":`...), result...), "}\n"...)
	}
	return append(line, `,"error":{"code":-32601,"message":"not found"}}`+"\n"...)
}

func (s server) result(method string, p params) string {
	switch {
	case method == "tools/call" && p.Name == "echo":
		return `{"content":[{"type":"text","text":` + string(p.Arguments.Text) + `}]}`
	case method == "tools/call" && p.Name == "blob":
		return `{"content":[{"type":"text","text":"` + filler(p.Arguments.Bytes) + `"}]}`
	case method == "initialize":
		return fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"tools":{},"resources":{}},"serverInfo":{"name":%q,"version":"1"}}`, p.ProtocolVersion, s.name)
	case method == "tools/list":
		return s.toolList()
	case method == "resources/list":
		return `{"resources":[{"uri":"blob://100","name":"sample"}]}`
	case method == "resources/templates/list":
		return `{"resourceTemplates":[{"uriTemplate":"blob://{bytes}","name":"blob"}]}`
	case method == "resources/read":
		bytes, _ := strconv.Atoi(strings.TrimPrefix(p.URI, "blob://"))
		return fmt.Sprintf(`{"contents":[{"uri":%q,"text":"%s"}]}`, p.URI, filler(bytes))
	case method == "ping":
		return "{}"
	}
	return ""
}

// filler returns text of the given length that ends in "the end", by which a caller knows that it came whole.
func filler(bytes int) string {
	const words, end = "pack my box with five dozen liquor jugs ", "the end"
	bytes = max(bytes-len(end), 0)
	return strings.Repeat(words, bytes/len(words)+1)[:bytes] + end
}

// toolList makes up tools of about 500 characters each, which is usual for real ones.
func (s server) toolList() string {
	verbs := strings.Fields("find create rename close export assign merge")
	things := strings.Fields("ticket branch invoice meeting contact dashboard alert shipment recipe")
	list := []byte(`{"tools":[` +
		`{"name":"echo","description":"Answer with the given text.","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}},` +
		`{"name":"blob","description":"Answer with text of the given size.","inputSchema":{"type":"object","properties":{"bytes":{"type":"integer"}},"required":["bytes"]}}`)
	for i := range s.tools - 2 {
		list = fmt.Appendf(list, `,{"name":"%[1]s_%[2]s_%[3]d","description":"Lets you %[1]s one %[2]s of the account %[4]s. `+
			`The answer holds the %[2]s as it now stands, with its owner, its labels and the time of its last change.",`+
			`"inputSchema":{"type":"object","properties":{"key":{"type":"string","description":"Which %[2]s is meant"},`+
			`"note":{"type":"string","description":"A remark for the history"},"depth":{"type":"integer","description":"How many links to follow"},`+
			`"format":{"type":"string","enum":["brief","full","raw"]}},"required":["key"]}}`,
			verbs[i%len(verbs)], things[i%len(things)], i, s.name)
	}
	return string(list) + "]}"
}
