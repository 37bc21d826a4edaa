//go:build interop

package interop

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestGatewayWithTheTypeScriptSDK(t *testing.T) {
	for _, road := range []string{"stdio", "stdio --shared", "http", "http --shared"} {
		t.Run(road, func(t *testing.T) {
			u := newUser(t)
			u.patchbay("add", "all", "--", "mcp-server-everything")
			serve := append([]string{"serve"}, strings.Fields(road)[1:]...)
			target := append([]string{"patchbay"}, serve...)
			if strings.HasPrefix(road, "http") {
				port := freePort(t)
				u.serve(port, "patchbay", append(serve, "--http", port)...)
				u.env = append(u.env, "PATCHBAY_TOKEN="+strings.TrimSpace(u.patchbay("serve", "--print-token")))
				target = []string{"http://127.0.0.1:" + port + "/mcp"}
			}
			wantContains(t, u.exits(0, "node", append([]string{fixture("clients/sdk.js")}, target...)...).stdout,
				`tools: ["search_tools","call_tool","call_read_only_tool","read_resource","read_result"]`,
				"all__get-sum", "is 42", `"image"`, "question: all asks: ", "Ada Lovelace", "progress: 1", "Lisbon", "Resource 7")
		})
	}
}

func TestGatewayWithClaudeCode(t *testing.T) {
	model := os.Getenv(scriptedModel)
	if model == "" {
		t.Skip("CASES holds no peers/scripted_model.py")
	}
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			u := newUser(t)
			large := u.write("large.txt", strings.Repeat("an ordinary line of hay\n", 20_000)+"the needle\n")
			u.patchbay("add", "files", "--", "mcp-server-filesystem", u.project)
			entry := `{"command":"patchbay","args":["serve"]}`
			if transport == "http" {
				port := freePort(t)
				u.serve(port, "patchbay", "serve", "--http", port)
				entry = fmt.Sprintf(`{"type":"http","url":"http://127.0.0.1:%s/mcp","headers":{"Authorization":"Bearer %s"}}`,
					port, strings.TrimSpace(u.patchbay("serve", "--print-token")))
			}
			play := func(script string) []string {
				out := u.exits(0, "python3", model, u.write("script.json", script), "--log", "requests.jsonl", "--",
					"claude", "-p", "go", "--strict-mcp-config", "--allowedTools", "mcp__patchbay", "--mcp-config", `{"mcpServers":{"patchbay":`+entry+`}}`)
				return strings.Split(out.stdout, "\n")
			}

			results := play(`[{"name":"mcp__patchbay__search_tools","input":{"query":"read a file"}},
				{"name":"mcp__patchbay__call_read_only_tool","input":{"name":"files__read_text_file","arguments":{"path":"` + large + `"}}}]`)
			wantContains(t, results[0], "files__read_text_file")
			saved := regexp.MustCompile(`All of it is saved.\\nid: (\w+)`).FindStringSubmatch(results[1])
			if saved == nil {
				t.Fatalf("no saved result in: %.2000s", results[1])
			}
			wantOfferedUpFront(t, u.project+"/requests.jsonl")
			results = play(`[{"name":"mcp__patchbay__read_result","input":{"id":"` + saved[1] + `","pattern":"nee+dle"}}]`)
			wantContains(t, results[0], "the needle")
		})
	}
}

// wantOfferedUpFront checks that Claude Code did not put our tools behind its own search.
func wantOfferedUpFront(t *testing.T, log string) {
	t.Helper()
	file, err := os.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var request struct {
		Body struct {
			Tools []struct {
				Name     string
				Deferred bool `json:"defer_loading"`
			}
		}
	}
	for requests := json.NewDecoder(file); request.Body.Tools == nil; {
		if err := requests.Decode(&request); err != nil {
			t.Fatal(err)
		}
	}
	offered := 0
	for _, tool := range request.Body.Tools {
		if strings.HasPrefix(tool.Name, "mcp__patchbay__") && !tool.Deferred {
			offered++
		}
	}
	if offered != 5 {
		t.Errorf("the first request offers %d of the five tools: %v", offered, request.Body.Tools)
	}
}

func TestNoServerOutlivesTheGatewaysClient(t *testing.T) {
	for _, end := range []string{"client killed", "gateway killed"} {
		t.Run(end, func(t *testing.T) {
			u := newUser(t)
			u.patchbay("add", "all", "--", "sh", "-c", "sleep 600 & echo $$ $! >pids; exec mcp-server-everything")
			gateway := u.command("patchbay", "serve")
			requests, _ := gateway.StdinPipe()
			answers, _ := gateway.StdoutPipe()
			if err := gateway.Start(); err != nil {
				t.Fatal(err)
			}
			_, _ = io.WriteString(requests, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":{"progressToken":1},`+
				`"name":"all__trigger-long-running-operation","arguments":{"duration":600,"steps":6000}}}`+"\n")
			line, _ := bufio.NewReader(answers).ReadString('\n')
			wantContains(t, line, "notifications/progress")
			if end == "gateway killed" {
				_ = gateway.Process.Kill()
			}
			_, _ = requests.Close(), answers.Close() // All that a killed client's death does.
			_ = gateway.Wait()
			pids, err := os.ReadFile(u.project + "/pids")
			if err != nil {
				t.Fatal(err)
			}
			for word := range strings.FieldsSeq(string(pids)) {
				pid, _ := strconv.Atoi(word)
				eventually(t, "process "+word+" has ended", func() bool { return syscall.Kill(pid, 0) != nil })
			}
		})
	}
}
