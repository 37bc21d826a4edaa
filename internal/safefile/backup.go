package safefile

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Backups follow Claude Code's names and limits, so that either program can point to the other's.
const (
	backupMark  = ".backup."
	backupsKept = 5
	backupEvery = time.Minute
)

// Backups returns the copies of path that a folder holds, oldest first, and when the newest was made.
func Backups(folder, path string) (copies []string, newest time.Time) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		stamp, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)+backupMark)
		if milliseconds, err := strconv.ParseInt(stamp, 10, 64); ours && err == nil {
			copies, newest = append(copies, filepath.Join(folder, entry.Name())), time.UnixMilli(milliseconds)
		}
	}
	return copies, newest
}

// backUp keeps what path held before an edit. The edit is safe without it, so a failure stops nothing.
func backUp(folder, path string, old []byte) {
	copies, newest := Backups(folder, path)
	name := filepath.Base(path) + backupMark + strconv.FormatInt(time.Now().UnixMilli(), 10)
	if time.Since(newest) < backupEvery || WriteCache(filepath.Join(folder, name), old) != nil {
		return
	}
	for _, spare := range copies[:max(0, len(copies)+1-backupsKept)] {
		_ = os.Remove(spare)
	}
}
