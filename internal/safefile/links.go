package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// target returns the file that an edit of path really writes.
func (o EditOptions) target(path string) (string, error) {
	target, err := followLinks(path, 0)
	if err != nil {
		return "", failed("write", path, err)
	}
	if o.Project == "" {
		return target, nil
	}
	project, err := followLinks(o.Project, 0)
	if err != nil {
		return "", failed("write", path, err)
	}
	_, notLink := os.Readlink(path)
	if inside, err := filepath.Rel(project, target); notLink == nil || err != nil || !filepath.IsLocal(inside) {
		return "", fault.New(fault.Failure, "will not write %s: in a project a symbolic link could lead anywhere, and this leads to %s", path, target).
			WithHint("edit that file yourself, or put a copy in the link's place")
	}
	return target, nil
}

const maxLinks = 40

// followLinks is [filepath.EvalSymlinks] for a path whose end, or whose link's target, need not exist yet.
func followLinks(path string, followed int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	if followed > maxLinks {
		return "", syscall.ELOOP
	}
	folder, err := followLinks(filepath.Dir(path), followed)
	if err != nil {
		return "", err
	}
	if link, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(folder, link)
		}
		return followLinks(link, followed+1)
	}
	return filepath.Join(folder, filepath.Base(path)), nil
}
