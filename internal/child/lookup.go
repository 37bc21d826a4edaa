package child

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// defaultPath is searched when a launch has no PATH at all, as a shell would.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// LookPath returns the absolute path of the program that Start would run. A bare name is looked up on the
// launch's own PATH, and relative paths count from its Dir. Dir itself is searched only if PATH names it,
// on Windows too, so that a cloned repository cannot supply "npx".
func LookPath(launch config.Launch) (string, error) {
	return lookPath(launch, runtime.GOOS == "windows")
}

func lookPath(launch config.Launch, windows bool) (string, error) {
	if info, err := os.Stat(cmp.Or(launch.Dir, ".")); err != nil || !info.IsDir() {
		return "", fault.New(fault.Unreachable, "cannot start in %s: there is no such folder", launch.Dir).
			WithHint(`create it, or correct "cwd" in the server's entry`)
	}
	names := []string{launch.Command}
	if windows {
		names = withExtensions(launch.Command, launch.Env.Get("PATHEXT"))
	}
	var unusable error
	for _, dir := range searchDirs(launch) {
		for _, name := range names {
			path := absolute(launch.Dir, filepath.Join(dir, name))
			info, err := os.Stat(path)
			switch {
			case err != nil:
			case info.IsDir():
				if !isBare(launch.Command) {
					unusable = fault.New(fault.Unreachable, "%s is a folder, not a program", path).
						WithHint(`make "command" the program that runs it, and put the folder in "args"`)
				}
			case windows || isExecutable(path):
				return path, nil
			case unusable == nil:
				unusable = fault.New(fault.Unreachable, "%s is not executable", path).
					WithHint("run: chmod +x '%s'", strings.ReplaceAll(path, "'", `'\''`))
			}
		}
	}
	if unusable != nil {
		return "", unusable
	}
	return "", notFound(launch)
}

func isBare(command string) bool { return filepath.Base(command) == command }

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func searchDirs(launch config.Launch) []string {
	if !isBare(launch.Command) {
		return []string{""}
	}
	path, set := launch.Env.Lookup("PATH")
	if !set {
		path = defaultPath
	}
	// An empty element is nearly always a stray separator, not a wish to run what the project holds.
	return slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return dir == "" })
}

// withExtensions lists the file names that a command stands for on Windows. The name alone is not among them
// unless it has such an extension: beside npx.cmd lies "npx", a script for other systems.
func withExtensions(command, pathext string) []string {
	var names []string
	for extension := range strings.SplitSeq(strings.ToLower(cmp.Or(pathext, ".com;.exe;.bat;.cmd")), ";") {
		if isProgramExtension(extension) {
			names = append(names, command+extension)
		}
	}
	if isProgramExtension(filepath.Ext(command)) {
		return append([]string{command}, names...)
	}
	return names
}

// isProgramExtension leaves out PATHEXT's .js and .vbs, which name files that only Explorer and cmd.exe can open.
func isProgramExtension(extension string) bool {
	return strings.EqualFold(extension, ".exe") || strings.EqualFold(extension, ".com") || isBatch(extension)
}

func absolute(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func notFound(launch config.Launch) error {
	command := launch.Command
	err := fault.New(fault.Unreachable, "command %q is not on PATH", command).
		WithHint(`install it, or give its full path as "command" in the server's entry`)
	if !isBare(command) {
		err = fault.New(fault.Unreachable, "command %s: there is no such file", absolute(launch.Dir, command)).
			WithHint(`correct "command" in the server's entry`)
	}
	switch {
	case strings.HasPrefix(command, "~"):
		return err.WithHint("no shell expands ~ here: write ${HOME} instead")
	case strings.Contains(command, " ") && !filepath.IsAbs(command):
		return err.WithHint(`"command" is the program alone: put its arguments in "args"`)
	}
	return err
}

// startFailure explains why a program that exists did not start.
func startFailure(launch config.Launch, path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Unreachable, "cannot start %s: the interpreter that it names is missing", path).
			WithHint("check its #! line, and that its lines do not end in CRLF")
	case errors.Is(err, syscall.ENOEXEC):
		return fault.New(fault.Unreachable, "cannot start %s: it is not a program for this system", path).
			WithHint(`if it is a script, give it a #! line or make its interpreter the "command"`)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fault.New(fault.Unreachable, "cannot start %s: %w", launch.Command, err)
}
