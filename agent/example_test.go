package agent_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/patchbay-mcp/patchbay/agent"
)

func Example() {
	ctx := context.Background()
	host, cleanUp := openHost(ctx, "")
	defer cleanUp()

	toolbox := agent.New(host, agent.Options{})
	offer, err := toolbox.Offer(ctx)
	check(err)
	for _, tool := range offer.Tools { // These and offer.Instructions go to the model.
		fmt.Println(tool.Name)
	}

	// The model has searched, and now makes a call.
	result, err := toolbox.Call(ctx, "call_tool", json.RawMessage(`{"name": "notes__echo", "arguments": {"text": "hello"}}`))
	check(err)
	fmt.Println(string(result))
	// Output:
	// search_tools
	// call_tool
	// call_read_only_tool
	// read_resource
	// read_result
	// {"content":[{"type":"text","text":"hello"}]}
}

func ExampleToolbox_Expand() {
	ctx := context.Background()
	host, cleanUp := openHost(ctx, "")
	defer cleanUp()

	expanded, err := agent.New(host, agent.Options{}).Expand(ctx, "Translate @notes:note://welcome.")
	check(err)
	var message struct{ Content []struct{ Text string } }
	check(json.Unmarshal(expanded, &message))
	for _, block := range message.Content {
		fmt.Println(block.Text)
	}
	// Output:
	// Translate @notes:note://welcome.
	//
	// <resource server="notes" uri="note://welcome">
	// Hello there.
	// </resource>
}

func ExampleToolbox_Messages() {
	ctx := context.Background()
	host, cleanUp := openHost(ctx, "")
	defer cleanUp()

	conversation, err := agent.New(host, agent.Options{}).Messages(ctx, "claude-sonnet-4-5", "")
	check(err)
	// Each request carries conversation.System and conversation.Tools. This is a reply to one.
	reply := json.RawMessage(`{"content": [{"type": "tool_use", "id": "u1", "name": "search_tools", "input": {"query": "select:notes__echo"}}]}`)
	content, err := conversation.Answer(ctx, reply)
	check(err)
	fmt.Println(string(content[0]))
	// Output: {"type":"tool_result","tool_use_id":"u1","content":[{"type":"tool_reference","tool_name":"notes__echo"}]}
}
