package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

// programs are what a transcript can run. The test binary plays each; other test files may add to them.
var programs = map[string]func(){
	"patchbay":   func() { os.Exit(Main(scriptOptions)) },
	"testserver": mcptest.Main,
}

// scriptCommands are the commands of transcripts beyond testscript's own; other test files may add to them.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits": exits,
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// scriptOptions keeps a transcript away from the machine's own policy and keychain.
func scriptOptions() (patchbay.Options, error) {
	options, err := patchbay.ProcessOptions()
	options.ManagedDir, options.Keychain = os.Getenv("MANAGED"), false
	return options, err
}

// TestScripts runs the transcripts in testdata. Each starts in $WORK/project, with $HOME at $WORK/home
// and the managed directory at $WORK/managed.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Cd = filepath.Join(env.WorkDir, "project")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("PATCHBAY_HOME", filepath.Join(home, "patchbay"))
			env.Setenv("MANAGED", filepath.Join(env.WorkDir, "managed"))
			env.Setenv("PATCHBAY_NO_DAEMON", "1")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return errors.Join(os.MkdirAll(home, 0o700), os.MkdirAll(env.Cd, 0o700))
		},
	})
}

// exits runs a program and checks its exit code: exits 2 patchbay call nosuch.tool
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Check(fmt.Errorf("exit code %d, want %s", code, args[0]))
	}
}
