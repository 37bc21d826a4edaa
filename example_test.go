package patchbay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/patchbay-mcp/patchbay"
)

// openExample opens a host with one server, "notes", in a folder of its own. A real program
// starts from patchbay.ProcessOptions, and so gets the user's servers.
func openExample(ctx context.Context) (host *patchbay.Host, cleanUp func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	self, err := os.Executable()
	check(err)
	servers := fmt.Sprintf(`{"mcpServers": {"notes": {"command": %q, "env": {"TEST_ROLE": "testserver"}}}}`, self)
	host, err = patchbay.Open(ctx, patchbay.Options{
		Dir: dir, Home: dir, ManagedDir: dir, StateDir: dir, CacheDir: dir, MCPConfigs: []string{servers},
	})
	check(err)
	return host, func() { check(errors.Join(host.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	host, cleanUp := openExample(ctx)
	defer cleanUp()

	found, err := host.Search(ctx, patchbay.Query{Text: "echo text"})
	check(err)
	result, err := host.Call(ctx, found.Tools[0].ID, json.RawMessage(`{"text": "hello"}`))
	check(err)
	fmt.Println(found.Tools[0].ID, string(result))
	// Output: notes__echo {"content":[{"type":"text","text":"hello"}]}
}

func ExampleHost_Servers() {
	ctx := context.Background()
	host, cleanUp := openExample(ctx)
	defer cleanUp()

	listing, err := host.Servers(ctx) // This starts nothing.
	check(err)
	fmt.Println(listing.Servers[0].Name, listing.Servers[0].Status)

	listing, err = host.Check(ctx, "notes")
	check(err)
	fmt.Println(listing.Servers[0].Name, listing.Servers[0].Status)
	// Output:
	// notes not-checked
	// notes connected
}

func ExampleHost_Read() {
	ctx := context.Background()
	host, cleanUp := openExample(ctx)
	defer cleanUp()

	result, err := host.Read(ctx, "notes", "note://welcome")
	check(err)
	var resource struct{ Contents []struct{ Text string } }
	check(json.Unmarshal(result, &resource))
	fmt.Println(resource.Contents[0].Text)
	// Output: Hello there.
}

func ExampleError() {
	ctx := context.Background()
	host, cleanUp := openExample(ctx)
	defer cleanUp()

	_, err := host.Call(ctx, "notes.ehco", nil)
	if failure, ok := errors.AsType[*patchbay.Error](err); ok {
		fmt.Println(errors.Is(err, patchbay.ErrUsage), failure.Hint)
	}
	// Output: true did you mean notes.echo?
}

func ExampleWithCaller() {
	ctx := context.Background()
	host, cleanUp := openExample(ctx)
	defer cleanUp()

	_, err := host.Call(ctx, "notes.guarded", nil) // This tool needs a person's yes.
	fmt.Println("refused:", errors.Is(err, patchbay.ErrNotAllowed))

	ctx = patchbay.WithCaller(ctx, patchbay.Caller{Confirm: func(_ context.Context, question string) bool {
		fmt.Println(question)
		return true
	}})
	_, err = host.Call(ctx, "notes.guarded", nil)
	fmt.Println("refused:", err != nil)
	// Output:
	// refused: true
	// Run notes.guarded with {}?
	// refused: false
}
