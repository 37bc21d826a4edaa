// Embedder is another module's program, which uses the library to call a real server.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/patchbay-mcp/patchbay"
)

func main() {
	ctx := context.Background()
	options, err := patchbay.ProcessOptions()
	if err != nil {
		log.Fatal(err)
	}
	options.MCPConfigs = []string{`{"mcpServers": {"all": {"command": "mcp-server-everything", "args": ["stdio"]}}}`}
	host, err := patchbay.Open(ctx, options)
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	result, err := host.Call(ctx, "all.get-sum", []byte(`{"a": 2, "b": 40}`))
	fmt.Println(string(result), err)
}
