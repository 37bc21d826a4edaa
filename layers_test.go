package patchbay

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestPackagesImportOnlyFromTheRowsAbove(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(string(page), -1) {
		for name := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune("|`, ", r) }) {
			rows[name] = row
		}
	}
	dirs, _ := filepath.Glob("internal/*")
	dirs = append(dirs, ".", "agent")
	if len(dirs) != len(rows) {
		t.Errorf("there are %d packages, and the table has %d", len(dirs), len(rows))
	}
	for _, dir := range dirs {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		own, listed := rows[pkg.Name]
		if !listed {
			t.Errorf("%s is not in the table", pkg.Name)
		}
		for _, imported := range pkg.Imports {
			if strings.HasPrefix(imported, "github.com/patchbay-mcp/patchbay") && rows[path.Base(imported)] >= own {
				t.Errorf("%s imports %s, which is not above it", pkg.Name, imported)
			}
		}
	}
}
