// Command agent answers a question with Claude and the MCP servers that Claude Code is configured with.
//
//	ANTHROPIC_API_KEY=… go run . 'Summarise @github:issue://123 and list related pull requests'
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/agent"
)

func main() {
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	options, err := patchbay.ProcessOptions()
	if err == nil {
		model := cmp.Or(os.Getenv("ANTHROPIC_MODEL"), "claude-sonnet-5-5")
		err = run(ctx, anthropic.NewClient(), model, options, strings.Join(os.Args[1:], " "), os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, client anthropic.Client, model string, options patchbay.Options, question string, out io.Writer) error {
	host, err := patchbay.Open(ctx, options)
	if err != nil {
		return err
	}
	defer host.Close()
	conversation, err := agent.New(host, agent.Options{Env: host.Env(), CacheDir: options.CacheDir}).Messages(ctx, model, "")
	if err != nil {
		return err
	}
	for _, server := range conversation.Unavailable {
		log.Printf("server %q is %s: %s", server.Server, server.Status, server.Hint)
	}
	request := anthropic.MessageNewParams{
		Model: model, MaxTokens: 8192,
		System: []anthropic.TextBlockParam{{Text: conversation.System}},
		Tools:  verbatim[anthropic.ToolUnionParam](conversation.Tools),
	}
	content, err := conversation.User(ctx, question)
	for turn := 0; err == nil && len(content) > 0; turn++ {
		if turn == 50 {
			return errors.New("no answer after 50 turns")
		}
		request.Messages = append(request.Messages, anthropic.NewUserMessage(verbatim[anthropic.ContentBlockParamUnion](content)...))
		var reply *anthropic.Message
		if reply, err = client.Messages.New(ctx, request); err != nil {
			return err
		}
		for _, block := range reply.Content {
			if block.Type == "text" {
				fmt.Fprintln(out, block.Text)
			}
		}
		request.Messages = append(request.Messages, reply.ToParam())
		content, err = conversation.Answer(ctx, json.RawMessage(reply.RawJSON()))
	}
	return err
}

// verbatim has the SDK send JSON as it is.
func verbatim[T param.ParamStruct, P param.InferPtr[T]](values []json.RawMessage) (params []T) {
	for _, value := range values {
		params = append(params, param.Override[T, P](value))
	}
	return params
}
