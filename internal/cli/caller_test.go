//go:build unix

package cli

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A desk is a temporary home and project with the test server configured as t.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	dir := t.TempDir()
	d := &desk{t, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "PATCHBAY_HOME=" + filepath.Join(dir, "own"), "MANAGED=" + filepath.Join(dir, "managed"),
		"PATCHBAY_NO_DAEMON=1", "TERM=xterm", "NO_COLOR=1", "GORACE=atexit_sleep_ms=0",
	}}
	if out, err := d.command("add", "-s", "user", "t", "--", "testserver", "-journal", "journal").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return d
}

func (d *desk) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), "patchbay", args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

func (d *desk) write(name, content string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o700); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) journal() string {
	journal, _ := os.ReadFile(filepath.Join(d.dir, "journal"))
	return string(journal)
}

// A sitting is one command on a pseudo-terminal.
type sitting struct {
	*testing.T
	cmd    *exec.Cmd
	tty    *os.File
	screen []byte // all that it has printed
	seen   int    // how much of that has been matched
}

func (d *desk) sit(args ...string) *sitting {
	cmd := d.command(args...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		d.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }) // Turns a hang into a failure that shows the screen.
	d.Cleanup(func() { watchdog.Stop(); tty.Close() })
	return &sitting{T: d.T, cmd: cmd, tty: tty}
}

// on waits for a text to appear, and then types keys.
func (s *sitting) on(want, keys string) {
	s.Helper()
	for chunk := make([]byte, 4096); !bytes.Contains(s.screen[s.seen:], []byte(want)); {
		n, err := s.tty.Read(chunk)
		if err != nil {
			s.Fatalf("%q never appeared in %q", want, s.screen)
		}
		s.screen = append(s.screen, chunk[:n]...)
	}
	s.seen += bytes.Index(s.screen[s.seen:], []byte(want)) + len(want)
	_, _ = io.WriteString(s.tty, keys) // The command may have ended.
}

// ends checks the exit code and returns the whole screen.
func (s *sitting) ends(code int) string {
	s.Helper()
	rest, _ := io.ReadAll(s.tty) // Linux ends it with EIO.
	s.screen = append(s.screen, rest...)
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.Fatalf("got %v, want exit code %d, after %q", err, code, s.screen)
	}
	return string(s.screen)
}

const ctrlC, ctrlD = "\x03", "\x04"

func TestProgressIsDrawnAndErased(t *testing.T) {
	d := newDesk(t)
	screen := d.sit("call", "t.progress").ends(0)
	if !strings.Contains(screen, " 50% step 1") || !strings.HasSuffix(screen, eraseLine+"done\r\n") {
		t.Errorf("got %q", screen)
	}
}

func TestCtrlCCancelsTheCallOnTheServer(t *testing.T) {
	d := newDesk(t)
	s := d.sit("call", "t.hang")
	s.on("step 1", ctrlC)
	if s.ends(exitInterrupted); !strings.Contains(d.journal(), "cancelled") {
		t.Errorf("the server saw only %q", d.journal())
	}
}

func TestCtrlCEndsAQuestion(t *testing.T) {
	d := newDesk(t)
	for tool, prompt := range map[string]string{"t.ask": "Answer?", "t.guarded": "[y/N]"} {
		s := d.sit("call", tool)
		s.on(prompt, ctrlC)
		s.ends(exitInterrupted)
	}
}

func TestAGuardedToolRunsOnlyOnAYes(t *testing.T) {
	d := newDesk(t)
	s := d.sit("call", "t.guarded", "k=v")
	s.on(`Run t.guarded with {"k":"v"}? [y/N]`, "\n")
	if s.ends(5); strings.Contains(d.journal(), "call") {
		t.Fatal("it ran without a yes")
	}
	s = d.sit("call", "t.guarded")
	s.on("[y/N]", "y\n")
	if s.ends(0); !strings.Contains(d.journal(), "call guarded") {
		t.Error("it did not run")
	}
}

func TestCallAsksForApprovalInPlace(t *testing.T) {
	d := newDesk(t)
	d.write(".mcp.json", `{"mcpServers":{"team":{"command":"testserver"}}}`)
	if err := d.command("trust").Run(); err != nil {
		t.Fatal(err)
	}
	s := d.sit("call", "team.counter")
	s.on("Approve team?", "y\n")
	s.on("count 1", "")
	s.ends(0)
}

func TestAFormIsCheckedReviewedAndSent(t *testing.T) {
	s := newDesk(t).sit("call", "t.ask", `params={"message":"Sign up","requestedSchema":{"type":"object","required":["age"],"properties":{
		"age":{"type":"integer","title":"Your age","minimum":18},"plan":{"enum":["free","pro"],"default":"free"},"note":{"type":"string"}}}}`)
	s.on("The server t asks: Sign up", "")
	s.on("Answer?", "\n")
	s.on("Your age (integer, minimum 18):", "17\n")
	s.on("does not fit minimum 18", "")
	s.on("Your age", "18\n")
	s.on(`2. pro`, "")
	s.on(`plan ["free"]:`, "\n")
	s.on("note [optional]:", "\n")
	s.on(`{"age":18,"plan":"free"}`, "")
	s.on("Send this?", "e\n")
	s.on("[18]:", "\n")
	s.on("plan", "2\n")
	s.on("note", "\n")
	s.on("Send this?", "\n")
	s.on(`{"action":"accept","content":{"age":18,"plan":"pro"}}`, "")
	s.ends(0)
}

func TestAFormCanBeDeclinedOrCancelled(t *testing.T) {
	d := newDesk(t)
	for keys, action := range map[string]string{"n\n": "decline", ctrlD: "cancel", "y\nAda\nn\n": "decline"} {
		s := d.sit("call", "t.ask")
		s.on("Answer?", keys)
		s.on(`{"action":"`+action+`"}`, "")
		s.ends(0)
	}
}

func TestAnAddressOpensOnlyOnAYes(t *testing.T) {
	d := newDesk(t)
	d.write("browser", "#!/bin/sh\necho \"opened $1\" >/dev/tty\n")
	d.env = append(d.env, "BROWSER="+filepath.Join(d.dir, "browser"))
	ask := func(address string) *sitting {
		return d.sit("call", "t.ask", `params={"mode":"url","message":"Pay","url":"`+address+`"}`)
	}
	const address = "https://bank.example@xn--bnk-qla.example/pay?a=1&b=$(id)"

	s := ask(address)
	s.on(address, "")
	s.on("letters that can imitate", "")
	s.on("on xn--bnk-qla.example? [y/N]", "y\n")
	s.on("opened "+address, "\n")
	s.on(`{"action":"accept"}`, "")
	s.ends(0)

	s = ask(address)
	s.on("[y/N]", "\n")
	for _, screen := range []string{s.ends(0), ask("file:///etc/passwd").ends(0)} {
		if strings.Contains(screen, "opened") || !strings.Contains(screen, `{"action":"decline"}`) {
			t.Errorf("got %q", screen)
		}
	}
}

func TestControlSequencesReachAPipeAndNoTerminal(t *testing.T) {
	const sly, slyJSON = "a\x1b]52;c;eA==\a\x1b[2J\u009b\rz", `"a\u001b]52;c;eA==\u0007\u001b[2J` + "\u009b" + `\rz"`
	d := newDesk(t)
	tool := `[{"name":"sly","description":$,"inputSchema":{"properties":{$:{"description":$,"enum":[$],"default":$,"pattern":$}},"required":[$]}},{"name":$}]`
	d.write("tools.json", strings.ReplaceAll(tool, "$", slyJSON))
	if err := d.command("add", "u", "--", "testserver", "-tools-file", "tools.json").Run(); err != nil {
		t.Fatal(err)
	}
	form := d.sit("call", "t.ask", strings.ReplaceAll(`params={"message":$,"requestedSchema":{"properties":{$:{"description":$,"enum":[$],"default":$}}}}`, "$", slyJSON))
	form.on("Answer?", "y\n\ny\n")
	for _, screen := range []string{
		form.ends(0),
		d.sit("call", "t.echo", "text="+sly).ends(0),
		d.sit("call", "t.echo", "text="+sly, "--json").ends(0),
		d.sit("tools", "u").ends(0),
		d.sit("tools", "u", "--json").ends(0),
		d.sit("search", "sly").ends(0),
		d.sit("call", "u.sly", "--help").ends(0),
		d.sit("call", "u.sly", "nameless").ends(2),
	} {
		if !strings.Contains(screen, "z") || strings.ContainsAny(strings.ReplaceAll(screen, "\r\n", ""), "\x1b\a\u009b\r") {
			t.Errorf("got %q", screen)
		}
	}
	if piped, err := d.command("call", "t.echo", "text="+sly).Output(); string(piped) != sly {
		t.Errorf("a pipe got %q (%v)", piped, err)
	}
}

func TestALargeResultAndItsReader(t *testing.T) {
	d := newDesk(t)
	for name, wanted := range map[string]int64{"a slow reader gets it all": 20_000_000, "head is quiet": 10} {
		cmd := d.command("call", "t.blob", "n=20000000")
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		pipe, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		var got int64
		for sip := make([]byte, 1000); got < wanted; { // Small reads keep the pipe full.
			n, err := pipe.Read(sip[:min(wanted-got, 1000)])
			if got += int64(n); err != nil {
				break
			}
		}
		pipe.Close()
		if err := cmd.Wait(); err != nil || got != wanted || stderr.Len() > 0 {
			t.Errorf("%s: %d bytes, %v, %q", name, got, err, &stderr)
		}
	}
}

func TestArgumentFilesAsWindowsSavesThem(t *testing.T) {
	d := newDesk(t)
	for _, content := range []string{"\ufeff{\"s\":\"é\"}\r\n", "\xff\xfe{\x00\"\x00s\x00\"\x00:\x00\"\x00\xe9\x00\"\x00}\x00\r\x00\n\x00"} {
		cmd := d.command("call", "t.args", "-")
		cmd.Stdin = strings.NewReader(content)
		if got, err := cmd.CombinedOutput(); string(got) != `{"s":"é"}` {
			t.Errorf("%q gave %s (%v)", content, got, err)
		}
	}
}

func TestASummaryThatDoesNotFitGoesBelow(t *testing.T) {
	d := newDesk(t)
	screen, err := io.ReadAll(d.sit("tools").tty)
	for _, want := range []string{"t.crash()  # Exit without answering.\r\n", "t.ask(params?: object)  # Elicit", "[read-only]  # Return the text unchanged.", "o?: object)\r\n    # Return the arguments"} {
		if !strings.Contains(string(screen), want) {
			t.Errorf("%q is not in %q (%v)", want, screen, err)
		}
	}
}

func TestASignalEndsACallWhoseReaderHasStalled(t *testing.T) {
	cmd := newDesk(t).command("call", "t.blob", "n=3000000")
	pipe, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := pipe.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ended with %s", cmd.ProcessState)
	}
}
