package mcptest

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
)

// Main runs a server on standard input and output, configured by the process's arguments.
// Transcripts run it as "testserver".
func Main() {
	var s Server
	flags := flag.NewFlagSet("testserver", flag.ExitOnError)
	flags.IntVar(&s.Generated, "tools", 0, "tools beyond the built-in ones")
	flags.StringVar(&s.ToolsFile, "tools-file", "", "list this JSON array of tools instead")
	flags.StringVar(&s.Instructions, "instructions", "", "the server's instructions")
	flags.IntVar(&s.Page, "page", 0, "tools on a page")
	flags.BoolVar(&s.RepeatCursor, "repeat-cursor", false, "point the last page to itself")
	flags.BoolVar(&s.OnlyTools, "only-tools", false, "offer no resources or prompts")
	flags.StringVar(&s.Probe, "probe", "", "on server/discover: ignore, exit or null")
	flags.StringVar(&s.Journal, "journal", "", "append a line to this file for each start, call and cancellation")
	stdout := flags.String("stdout", "", "print this line on stdout first")
	stderr := flags.String("stderr", "", "print this line on stderr first")
	flood := flags.Int("flood", 0, "write this many bytes to stderr first, with no newline")
	exit := flags.Int("exit", -1, "exit at once with this status")
	mute := flags.Bool("mute", false, "never answer")
	muteOnce := flags.Bool("mute-once", false, "never answer, if this is the journal's first start")
	_ = flags.Parse(os.Args[1:])

	_, unrecorded := os.Stat(s.Journal)
	s.record("start %d", os.Getpid())
	if *stdout != "" {
		fmt.Println(*stdout)
	}
	if *stderr != "" {
		fmt.Fprintln(os.Stderr, *stderr)
	}
	fmt.Fprint(os.Stderr, strings.Repeat("x", *flood))
	switch {
	case *exit >= 0:
		os.Exit(*exit)
	case *mute || *muteOnce && unrecorded != nil:
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		s.Serve(os.Stdin, os.Stdout)
	}
}

// Serve answers lines until their end.
func (s *Server) Serve(in io.Reader, out io.Writer) {
	writer := jsonrpc.NewLineWriter(out)
	conn := s.Connect(writer.Send)
	for lines := jsonrpc.NewLineReader(in); conn.Err() == nil; {
		line, err := lines.Next()
		if err != nil {
			conn.Fail(err)
		} else if m, err := jsonrpc.Parse(line); err == nil {
			conn.Receive(context.Background(), m)
		}
	}
	conn.Wait()
	writer.Close(context.Background())
}
