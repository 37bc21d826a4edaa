package config

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Folders are the real paths that make up "this project".
type Folders struct {
	Dir  string // the working directory
	Root string // the nearest folder with a .mcp.json between Dir and Top; else Top; outside git, Dir
	Top  string // the top of the git working tree, or ""
	Key  string // what Claude Code files the project under: the main checkout, or outside git Dir
}

// FindFolders works out the project of a working directory. It reads git's files and runs nothing.
func FindFolders(dir string) Folders { return new(Stamps).findFolders(dir) }

func (s *Stamps) findFolders(dir string) Folders {
	dir = RealPath(dir)
	f := Folders{Dir: dir, Root: dir, Key: dir}
	root := ""
	for folder := range ancestors(dir) {
		if root == "" && s.exists(filepath.Join(folder, projectFile)) {
			root = folder
		}
		if s.exists(filepath.Join(folder, ".git")) {
			if root == "" {
				root = folder
			}
			f.Root, f.Top, f.Key = root, folder, mainCheckout(folder)
			break
		}
	}
	return f
}

// mainCheckout returns the checkout or bare repository that a linked worktree belongs to, and top itself for
// anything else. The repository has to point back, or any folder could claim another's trust and servers.
func mainCheckout(top string) string {
	dotGit := filepath.Join(top, ".git")
	gitDir := readPointer(dotGit, "gitdir:")
	if gitDir == "" {
		return top
	}
	common := readPointer(filepath.Join(gitDir, "commondir"), "")
	back := readPointer(filepath.Join(gitDir, "gitdir"), "")
	if common == "" || filepath.Dir(gitDir) != filepath.Join(common, "worktrees") || !sameFolder(back, dotGit) {
		return top
	}
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

// readPointer returns the real path that one of git's one-line files names, or "".
func readPointer(file, prefix string) string {
	const longest = 4096
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(string(data), prefix)
	if err != nil || !ok {
		return ""
	}
	return RealPath(Within(filepath.Dir(file), strings.TrimSpace(target)))
}

// RealPath follows the symbolic links in a path that exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// ancestors yields dir and then each folder above it.
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// sameFolder compares two paths. Claude Code has filed one Windows folder as C:/p, c:/p and C:\p.
func sameFolder(a, b string) bool {
	if hasDrive(a) && hasDrive(b) {
		return strings.EqualFold(strings.ReplaceAll(a, `\`, "/"), strings.ReplaceAll(b, `\`, "/"))
	}
	return filepath.ToSlash(a) == filepath.ToSlash(b)
}

func hasDrive(path string) bool { return len(path) > 1 && path[1] == ':' && isLetter(path[0]) }
