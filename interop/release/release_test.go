//go:build interop

// Package release tests patchbay as people get it, from a clone of the last commit. The toolchain runs
// outside scripts/sandbox, and what it builds runs inside.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const tag = "v0.0.1-test"

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", words, err, output)
	}
	return string(output)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantContains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

// sandboxed returns a function that runs a program from one of bins, always with the same fresh home.
func sandboxed(t *testing.T, bins ...string) func(words ...string) string {
	sandbox := []string{"../../scripts/sandbox", "-n"}
	for _, bin := range bins {
		sandbox = append(sandbox, "-p", bin)
	}
	sandbox = append(sandbox, t.TempDir())
	return func(words ...string) string {
		t.Helper()
		return run(t, ".", slices.Concat(sandbox, words)...)
	}
}

func TestRelease(t *testing.T) {
	clone := t.TempDir()
	run(t, "../..", "git", "clone", "--quiet", ".", clone)
	run(t, clone, "git", "tag", "--no-sign", tag)

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		run(t, clone, "env", "GOBIN="+bin, "go", "install", "-buildvcs=auto", "./cmd/patchbay") // the default, which GOFLAGS may have changed
		useProgram(t, bin)
		t.Run("README", func(t *testing.T) { followReadme(t, clone, bin) })
	})
	t.Run("archive", func(t *testing.T) {
		unpacked := unpackSnapshot(t, clone)
		useProgram(t, unpacked)
		run(t, unpacked, "ls", "LICENSE", "completions/_patchbay", "completions/patchbay.fish", "completions/patchbay.ps1")
		run(t, unpacked, "bash", "-n", "completions/patchbay.bash")
		wantContains(t, run(t, unpacked, "groff", "-t", "-man", "-Tascii", "-P-cbou", "man/man1/patchbay-call.1"), "patchbay call")
		if modules := run(t, unpacked, "go", "version", "-m", "patchbay"); strings.Contains(modules, "md2man") {
			t.Errorf("the manual's generator is in the program:\n%s", modules)
		}
	})
}

// unpackSnapshot builds the release for this platform alone.
func unpackSnapshot(t *testing.T, clone string) (dir string) {
	config, err := os.ReadFile(filepath.Join(clone, ".goreleaser.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	config = regexp.MustCompile(`goos: \[.*`).ReplaceAll(config, []byte("goos: ["+runtime.GOOS+"]"))
	config = regexp.MustCompile(`goarch: \[.*`).ReplaceAll(config, []byte("goarch: ["+runtime.GOARCH+"]"))
	dir = t.TempDir()
	write(t, filepath.Join(dir, "goreleaser.yaml"), string(config))
	run(t, clone, "goreleaser", "release", "--snapshot", "--config", filepath.Join(dir, "goreleaser.yaml"))

	archives, _ := filepath.Glob(filepath.Join(clone, "dist", "patchbay_*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("the archives are %q", archives)
	}
	run(t, dir, "tar", "-xzf", archives[0])
	return dir
}

func useProgram(t *testing.T, bin string) {
	inSandbox := sandboxed(t, bin)
	wantContains(t, inSandbox("patchbay", "--version"), tag[1:]+"\n")
	wantContains(t, inSandbox("patchbay", "demo"), "2. Water the plants")
	inSandbox("patchbay", "add", "all", "--", "mcp-server-everything", "stdio")
	wantContains(t, inSandbox("patchbay", "call", "all.get-sum", "a=2", "b=40"), "42")
}
