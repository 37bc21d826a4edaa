//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
	"github.com/patchbay-mcp/patchbay/internal/termtest"
)

const (
	keyEnter, keyTab = "\r", "\t"
	keyUp, keyDown   = "\x1b[A", "\x1b[B"
	keyRight         = "\x1b[C"
	keyEsc           = "\x1b[27u" // the form that no following key can turn into another
	keyClear         = "\x15"
)

// A viewer sits at the panel, on a terminal of 80 by 24.
type viewer struct {
	*desk
	*termtest.Terminal
}

func (d *desk) openPanel(args ...string) viewer {
	terminal, err := termtest.Start(d.command(append([]string{"panel"}, args...)...), 80, 24)
	if err != nil {
		d.Fatal(err)
	}
	return viewer{d, terminal}
}

// sees types keys, and waits until the screen shows every text.
func (v viewer) sees(keys string, texts ...string) {
	v.Helper()
	v.Type(keys)
	if err := v.Await(texts...); err != nil {
		v.Fatal(err)
	}
}

// gets is sees for the outcome of a line, after which the next line can be typed.
func (v viewer) gets(keys, outcome string) {
	v.Helper()
	v.sees(keys, outcome, "enter run")
}

func (v viewer) quits() {
	v.Helper()
	v.Type(ctrlC)
	v.ends(0)
}

func (v viewer) ends(want int) {
	v.Helper()
	if code := v.Wait(); code != want {
		v.Errorf("exit code %d after:\n%s", code, v.Text())
	}
	v.With(func(screen *vt.Emulator) {
		if screen.IsAltScreen() || screen.CursorHidden() {
			v.Error("the terminal was not put back as it was")
		}
	})
}

func (d *desk) must(args ...string) {
	d.Helper()
	if out, err := d.command(args...).CombinedOutput(); err != nil {
		d.Fatalf("%q: %v: %s", args, err, out)
	}
}

func (d *desk) unset(name string) {
	d.env = slices.DeleteFunc(d.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func TestPanelShowsEachTabOfAServer(t *testing.T) {
	d := newDesk(t)
	d.must("add", "loud", "--", "testserver", "-stderr", "warming up", "-only-tools")
	v := d.openPanel()
	v.sees("", "LOCAL", "USER", "● loud 15", "● t 15", "30 tools", "● connected", "echo(text: string)")
	v.sees("4", "warming up")
	v.sees(keyTab, "loud: ✔ Connected", "defined local scope")
	v.sees(keyDown, "defined user scope")
	v.sees("2", "note://")
	v.sees(keyRight+keyEnter, "@t:note://welcome", "enter run")
	v.sees(keyEsc+"3", "/t.")
	v.sees("c", "Up front:", "Heaviest tools")
	v.sees(keyEsc+"?", "log out", "fill in a prompt")
	v.sees(keyEsc+"!", "no problems")
	v.quits()
}

func TestPanelSwitchesServersThroughTheDaemon(t *testing.T) {
	d := newDesk(t)
	d.unset("PATCHBAY_NO_DAEMON")
	defer d.must("daemon", "stop")
	v := d.openPanel()
	v.sees("", "● connected")
	v.gets(":t.counter"+keyEnter, "count 1")
	v.gets(keyUp+keyEnter, "count 2")
	v.sees(keyEsc+"r", "Restarted t.")
	v.gets(":t.counter"+keyEnter, "count 1")
	v.sees("t.ask"+keyEnter, "Answer? [Y/n]", "enter answer")
	v.gets("n"+keyEnter, `"decline"`)
	v.sees(keyEsc+"d", "Disabled t", "○ disabled")
	v.sees("e", "Enabled t", "● connected")
	d.must("add", "late", "--", "testserver")
	v.sees("", "● late 15", "› ● t")
	v.quits()
}

func TestPanelShowsAllThatWouldRunBeforeItAsks(t *testing.T) {
	d := newDesk(t)
	var padding []string
	for i := range 30 {
		padding = append(padding, fmt.Sprintf(`"PAD_%d":"x"`, i))
	}
	d.write(".mcp.json", `{"mcpServers":{"p":{"command":"testserver","args":["-journal","started"],"env":{`+strings.Join(padding, ",")+`}}}}`)
	v := d.openPanel()
	v.sees("", "PROJECT", "? pending", "● t 15")
	v.sees("a", "runs testserver -journal started", "a question follows")
	v.sees("y"+keyEnter+"  ", "PAD_29", "Approve p? [y/N]", "enter answer") // The yes came before the end was in view.
	v.sees(keyEnter, "Nothing was changed")
	v.sees("x", "Rejected p", "✘ rejected")
	if _, err := os.Stat(filepath.Join(d.dir, "started")); err == nil {
		t.Fatal("the server started unapproved")
	}
	v.sees("a", "a question follows")
	v.sees("  ", "Approve p? [y/N]")
	v.sees("y"+keyEnter, "Approved p", "● p 15")
	v.quits()
}

func TestPanelAsksForTrust(t *testing.T) {
	d := newDesk(t)
	if err := os.Mkdir(filepath.Join(d.dir, "strange"), 0o700); err != nil {
		t.Fatal(err)
	}
	v := d.openPanel("-C", "strange")
	v.sees("", "? untrusted", "a trust")
	v.sees("a", "is not trusted", "enter answer")
	v.sees("y"+keyEnter, "Trusted", "● connected")
	v.quits()
}

func TestPanelSearchesCompletesAndCalls(t *testing.T) {
	d := newDesk(t)
	d.write("meeting notes.txt", "from a file")
	v := d.openPanel()
	v.sees("", "● t 15")
	v.sees("/text unchanged", "› t.echo")
	v.sees(keyEnter, "try t.echo", "Arguments:", "› text=")
	v.sees(keyTab, "try t.echo text=")
	v.sees("'a b"+keyEnter, "A quote is not closed")
	v.gets(" c'"+keyEnter, "t.echo text='a b c' a b c")
	v.sees("t.echo text@mtnot", "› text@meeting notes.txt")
	v.sees(keyTab, "try t.echo 'text@meeting notes.txt'")
	v.gets(keyEnter, "from a file")
	v.sees("t.echo txet=1"+keyEnter, `"txet"`, "try t.echo txet=1")
	v.sees(keyClear+"@mtnot", "› @meeting notes.txt")
	v.sees(keyEnter, "try '@meeting notes.txt'")
	v.gets(keyEnter, "notes.txt' from a file")
	v.gets("@t:note://pages/{number} number=7"+keyEnter, "This is page 7.")
	v.sees("/t.gr"+keyTab, "try /t.greet", "› who=")
	v.gets("Grace"+keyEnter, "Greet Grace")
	v.quits()
}

func TestPanelPutsAToolsQuestionsToThePerson(t *testing.T) {
	d := newDesk(t)
	v := d.openPanel()
	v.sees("", "● t 15")
	v.sees(":t.guarded"+keyEnter, "Run t.guarded with {}? [y/N]", "enter answer")
	if v.sees(keyEnter, "was not run", "enter run"); strings.Contains(d.journal(), "call guarded") {
		t.Error("it ran without a yes")
	}
	v.sees(keyEnter, "[y/N]", "enter answer")
	if v.sees("y"+keyEnter, "[y/N] y {}", "enter run"); !strings.Contains(d.journal(), "call guarded") {
		t.Error("it did not run")
	}
	v.sees("t.ask"+keyEnter, "Who is there?", "enter answer")
	v.sees(keyEnter, "name:", "enter answer")
	v.sees("Ada"+keyEnter, "Send this?", "enter answer")
	v.sees(keyEnter, `{"action":"accept","content":{"name":"Ada"}}`)
	v.quits()
}

func TestPanelNeverWaitsForAServer(t *testing.T) {
	d := newDesk(t)
	d.env = append(d.env, "MCP_TIMEOUT=600000")
	d.must("add", "mute", "--", "testserver", "-mute")
	d.must("add", "broken", "--", "testserver", "-exit", "7")
	v := d.openPanel()
	v.sees("", "mute connecting", "broken failed", "● t 15")
	v.sees("/hang", "› t.hang")
	v.sees(keyEnter+keyEnter, "working…", "50% step 1")
	v.sees(keyEsc+keyClear+"t.cancellations await=1"+keyEnter, "await=1 1", "enter run")
	v.sees("t.blob n=5000000"+keyEnter, "0123456789", "pgdown scroll")
	v.quits()
}

func TestPanelKeepsServersTextFromTheTerminal(t *testing.T) {
	const attack = `\u001b]0;owned\u0007\u001b[2J\u001b[45m\u009b45m\u202e`
	d := newDesk(t)
	d.unset("NO_COLOR")
	d.write("tools.json", `[{"name":"odd`+attack+`","description":"before`+attack+`after","inputSchema":{"type":"object"}}]`)
	d.must("add-json", "evil", `{"command":"testserver","args":["-tools-file","tools.json","-stderr","log`+attack+`line"]}`)
	v := d.openPanel()
	v.sees("", "before", "after", "● t 15")
	v.sees("4", "log", "line")
	v.sees("5", "defined")
	v.sees("/odd", "evil.odd", "after")
	v.sees(keyEsc+`:t.echo text:='"from`+attack+`afar"'`+keyEnter, "from45mafar")
	v.quits()
	if sequence := regexp.MustCompile(`\x1b\]0;|\x1b\[([0-9]+;)*45[;m]|\x{9b}|\x{202e}`).FindString(v.Raw()); sequence != "" {
		t.Errorf("%q reached the terminal", sequence)
	}
}

func TestPanelColoursOnlyTextAndOnlyIfWanted(t *testing.T) {
	colours := regexp.MustCompile(`\x1b\[(?:[0-9]+;)*([349][0-8]|10[0-7])[;m]`)
	for _, setting := range []string{"NO_COLOR=", "NO_COLOR=please"} {
		t.Run(setting, func(t *testing.T) {
			d := newDesk(t)
			d.env = append(d.env, setting)
			v := d.openPanel()
			v.sees("", "● connected")
			v.sees("c", "Heaviest tools")
			v.quits()
			used := colours.FindAllStringSubmatch(v.Raw(), -1)
			if (len(used) > 0) != (setting == "NO_COLOR=") {
				t.Errorf("%d colours were set", len(used))
			}
			for _, colour := range used {
				if colour[1] < "31" || colour[1] > "36" {
					t.Fatalf("%q would not show on every background", colour[0])
				}
			}
		})
	}
}

func TestPanelFollowsTheWindow(t *testing.T) {
	v := newDesk(t).openPanel()
	v.sees("", "● connected")
	for _, size := range []struct {
		columns, rows uint16
		want          string
	}{{40, 10, "a larger window"}, {140, 40, "guarded"}} {
		if err := v.Resize(size.columns, size.rows); err != nil {
			t.Fatal(err)
		}
		v.sees("", size.want)
	}
	v.quits()
}

func TestPanelLogsInAndOut(t *testing.T) {
	d := newDesk(t)
	issuer := oauthtest.New(oauthtest.Options{})
	defer issuer.Close()
	remote := httptest.NewServer(issuer.Protect(&mcptest.Web{}))
	defer remote.Close()
	d.env = append(d.env, "BROWSER=no-such-browser")
	d.must("add", "--transport", "http", "remote", remote.URL+"/mcp")
	v := d.openPanel()
	v.sees("", "! needs login")
	v.sees("l", "paste that page's address", "enter answer")
	_, address, _ := strings.Cut(v.Text(), "open:")
	address, _, _ = strings.Cut(address, "No browser")
	page, err := http.Get(strings.Join(strings.Fields(address), ""))
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	v.sees("", "Logged in to remote", "● remote 15")
	v.sees("o", "! needs login")
	v.quits()
}

func TestPanelWith300ServersAnd3000Tools(t *testing.T) {
	d := newDesk(t)
	var tools, entries []string
	for i := range 10 {
		tools = append(tools, fmt.Sprintf(`{"name":"job_%d","inputSchema":{"type":"object"}}`, i))
	}
	d.write("tools.json", "["+strings.Join(tools, ",")+"]")
	web := &mcptest.Web{}
	web.ToolsFile, web.OnlyTools = filepath.Join(d.dir, "tools.json"), true
	remote := httptest.NewServer(web)
	defer remote.Close()
	for i := range 300 {
		entries = append(entries, fmt.Sprintf(`"s%03d":{"type":"http","url":"%s/mcp"}`, i, remote.URL))
	}
	d.write("many.json", `{"mcpServers":{`+strings.Join(entries, ",")+`}}`)
	v := d.openPanel("--strict-mcp-config", "--mcp-config", "many.json")
	v.sees("", "s000")
	v.sees("G", "› ● s299 10", "3000 tools")
	v.sees("/s217 job_4", "› s217.job_4")
	v.sees(keyEnter+"n:=9007199254740993"+keyEnter, `{"n":9007199254740993}`)
	v.quits()
}

func TestPanelEndsItsServersOnASignal(t *testing.T) {
	d := newDesk(t)
	cmd := d.command("panel")
	terminal, err := termtest.Start(cmd, 80, 24)
	if err != nil {
		t.Fatal(err)
	}
	v := viewer{d, terminal}
	v.sees("", "● t 15")
	v.gets(":t.process what=pid"+keyEnter, "─ t.process what=pid")
	var pid int
	if _, err := fmt.Sscan(strings.SplitAfter(v.Text(), "what=pid")[1], &pid); err != nil {
		t.Fatalf("%v:\n%s", err, v.Text())
	}
	v.sees("t.hang"+keyEnter, "50% step 1")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if v.ends(exitInterrupted); syscall.Kill(pid, 0) == nil {
		t.Error("the server is still running")
	}
}

func TestPanelRefusesAPipe(t *testing.T) {
	cmd := newDesk(t).command("panel")
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "needs a terminal") {
		t.Errorf("got %v: %s", cmd.ProcessState, out)
	}
}
