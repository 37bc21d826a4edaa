package panel

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

const maxFiles = 20_000

// projectFiles lists the files below dir, nearest first, without hidden folders and installed packages.
// It does not ask git, which would run what a repository's own configuration names.
func projectFiles(dir string) (files []string) {
	folders := []string{""}
	for i := 0; i < len(folders) && i < maxFiles && len(files) < maxFiles; i++ {
		entries, _ := os.ReadDir(filepath.Join(dir, folders[i])) // A folder that cannot be read has nothing to offer.
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.Type().IsRegular():
				files = append(files, path.Join(folders[i], name))
			case entry.IsDir() && !strings.HasPrefix(name, ".") && name != "node_modules" && name != "vendor":
				folders = append(folders, path.Join(folders[i], name))
			}
		}
	}
	return files[:min(len(files), maxFiles)]
}
