// Conformance is the client that the official MCP conformance suite runs, once for each scenario.
// It does what a user would, through the public library alone: configure the server, use all that it
// offers, and log in when told to. Run it with scripts/conformance-client.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/patchbay-mcp/patchbay"
)

const (
	server = "subject"
	// The suite's provider expects a client metadata document at this address, and never fetches it.
	clientDocument = "https://conformance-test.local/client-metadata.json"
	maxLogins      = 3
)

// scenario is what the suite tells the client, in MCP_CONFORMANCE_CONTEXT.
type scenario struct {
	Name         string `json:"name"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	PrivateKey   string `json:"private_key_pem"`
	Calls        []call `json:"toolCalls"`
}

type call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func main() {
	// The suite's own time limit ends only the shell that it started this in, and then waits for ever.
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	err := run(ctx, os.Args[len(os.Args)-1])
	if cancel(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address string) error {
	s := scenario{Name: os.Getenv("MCP_CONFORMANCE_SCENARIO")}
	if given := os.Getenv("MCP_CONFORMANCE_CONTEXT"); given != "" {
		if err := json.Unmarshal([]byte(given), &s); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	host, err := s.open(ctx, dir, address)
	if err != nil {
		return err
	}
	defer host.Close()

	for logins := 0; ; logins++ {
		if err := s.use(ctx, host); !errors.Is(err, patchbay.ErrNeedsAuth) || logins == maxLogins {
			return err
		}
		if _, err := host.Login(ctx, server, patchbay.LoginOptions{Show: browse}); err != nil {
			return err
		}
	}
}

func (s *scenario) open(ctx context.Context, dir, address string) (*patchbay.Host, error) {
	oauth := map[string]string{"clientMetadataUrl": clientDocument, "clientId": s.ClientID}
	if s.ClientSecret != "" {
		oauth["clientSecretEnv"] = "SUBJECT_SECRET"
	}
	if s.PrivateKey != "" {
		oauth["privateKeyFile"] = filepath.Join(dir, "key.pem")
		if err := os.WriteFile(oauth["privateKeyFile"], []byte(s.PrivateKey), 0o600); err != nil {
			return nil, err
		}
	}
	if machine, _ := filepath.Match("auth/client-credentials-*", s.Name); machine {
		oauth["grantType"] = "client_credentials"
	}
	servers, err := json.Marshal(map[string]any{"mcpServers": map[string]any{server: map[string]any{"type": "http", "url": address, "oauth": oauth}}})
	if err != nil {
		return nil, err
	}
	return patchbay.Open(ctx, patchbay.Options{
		Dir: dir, Home: dir, ManagedDir: dir, StateDir: dir, CacheDir: dir,
		Env: []string{"SUBJECT_SECRET=" + s.ClientSecret}, MCPConfigs: []string{string(servers)},
		Caller: patchbay.Caller{Elicit: acceptDefaults},
	})
}

// browse follows the provider's redirect, as a browser would. If that fails, the time limit says so.
func browse(address string) {
	go func() {
		if response, err := http.Get(address); err == nil {
			response.Body.Close()
		}
	}()
}

// acceptDefaults submits a form untouched. Filling in its defaults is the library's job.
func acceptDefaults(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return json.RawMessage(`{"action":"accept","content":{}}`), nil
}

// use calls every tool, reads every resource and gets every prompt.
func (s *scenario) use(ctx context.Context, host *patchbay.Host) error {
	only := patchbay.Filter{Server: server}
	tools, err := host.Tools(ctx, only)
	if err != nil {
		return err
	}
	calls := s.Calls
	if calls == nil {
		for _, tool := range tools.Tools {
			calls = append(calls, call{tool.Name, argumentsFor(tool, tools.Tools[0])})
		}
	}
	for _, c := range calls {
		if _, err := host.Call(ctx, server+"."+c.Name, c.Arguments); err != nil {
			return err
		}
	}
	resources, err := host.Resources(ctx, only)
	for _, resource := range resources.Resources {
		if err == nil && !resource.Template {
			_, err = host.Read(ctx, server, resource.URI)
		}
	}
	if err != nil {
		return err
	}
	prompts, err := host.Prompts(ctx, only)
	for _, prompt := range prompts.Prompts {
		if err == nil {
			_, err = host.Prompt(ctx, prompt.ID, nil)
		}
	}
	return err
}

// argumentsFor makes up a tool's required arguments. An object is the first tool's schema,
// which one scenario wants back to see that it survived.
func argumentsFor(tool, first patchbay.Tool) json.RawMessage {
	var schema struct {
		Required   []string
		Properties map[string]struct{ Type string }
	}
	_ = json.Unmarshal(tool.InputSchema, &schema) // What it cannot read, it leaves out.
	samples := map[string]any{"string": "text", "number": 2, "integer": 2, "boolean": true, "object": first.InputSchema}
	arguments := map[string]any{}
	for _, name := range schema.Required {
		arguments[name] = samples[schema.Properties[name].Type]
	}
	encoded, _ := json.Marshal(arguments)
	return encoded
}
