//go:build interop

package release

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// followReadme runs the README's recipes in order, as one user with the program in bin.
func followReadme(t *testing.T, clone, bin string) {
	readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	transcripts, programs := blocks(string(readme), "console"), blocks(string(readme), "go")
	if len(transcripts) != 2 || len(programs) != 1 {
		t.Fatalf("the README has %d transcripts and %d programs", len(transcripts), len(programs))
	}
	module := buildModule(t, clone, programs[0])
	inSandbox := sandboxed(t, bin, module)

	// With the pinned packages in its folder, npx needs no network.
	packages, err := filepath.EvalSymlinks("../node_modules")
	if err == nil {
		packages, err = filepath.Abs(packages)
	}
	if err != nil {
		t.Fatal(err)
	}
	inSandbox("ln", "-s", packages, "node_modules")

	for _, step := range strings.Split("\n"+strings.Join(transcripts, ""), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.TrimSpace(step), "\n")
		pattern := regexp.MustCompile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + `\n?\z`)
		if got := inSandbox("sh", "-c", command); !pattern.MatchString(got) {
			t.Errorf("$ %s\nprints:\n%s\nbut the README shows:\n%s", command, got, shown)
		}
	}
	wantContains(t, inSandbox("codex", "mcp", "get", "patchbay"), "serve")
	wantContains(t, inSandbox("recipe"), `"text":"Hello, Ada"`)
}

func blocks(markdown, language string) (found []string) {
	for _, match := range regexp.MustCompile(fmt.Sprintf("(?s)```%s\n(.*?)```", language)).FindAllStringSubmatch(markdown, -1) {
		found = append(found, match[1])
	}
	return found
}

// buildModule builds a program called recipe, in a module of its own, against the library in clone.
func buildModule(t *testing.T, clone, source string) (dir string) {
	dir = t.TempDir()
	write(t, filepath.Join(dir, "main.go"), source)
	run(t, ".", "cp", filepath.Join(clone, "go.sum"), dir)
	run(t, dir, "go", "mod", "init", "example.com/recipe")
	run(t, dir, "go", "mod", "edit", "-replace", "github.com/patchbay-mcp/patchbay="+clone)
	run(t, dir, "go", "build", "-mod=mod", "-buildvcs=false", ".")
	return dir
}
