package upstream

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

const (
	cacheVersion = 1
	// keepFor is how long a cached list or a log that nothing has written to stays on disk.
	keepFor = 30 * 24 * time.Hour
)

// A cache file is a line with the checksum of the rest, a line with its index, and then the items end to end.
// So loading it parses no item, and each stays exactly as the server wrote it.
type cacheIndex struct {
	Version int                    `json:"version"`
	Info    mcp.Info               `json:"info"`
	Lists   [mcp.Kinds]*cachedList `json:"lists"`
}

type cachedList struct {
	At    int64    `json:"at"` // in Unix milliseconds, which need no time zone to be loaded
	Names []string `json:"names"`
	Sizes []int    `json:"sizes"`
}

func (u *Upstream) cachePath() string {
	return filepath.Join(u.spec.CacheDir, "lists", u.id.definition)
}

func checksum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }

// loadCache takes any damage for a miss.
func (u *Upstream) loadCache() {
	data, _ := safefile.Read(u.cachePath())
	sum, rest, found := bytes.Cut(data, []byte("\n"))
	head, items, _ := bytes.Cut(rest, []byte("\n"))
	var index cacheIndex
	if !found || string(sum) != checksum(rest) || rawjson.Decode(head, &index) != nil || index.Version != cacheVersion {
		return
	}
	loaded := known{info: index.Info}
	for kind, cached := range index.Lists {
		if cached == nil {
			continue
		}
		if len(cached.Names) != len(cached.Sizes) || cached.At > time.Now().UnixMilli() {
			return
		}
		list := &List{Items: make([]mcp.Item, len(cached.Names)), Mirrored: u.spec.mirrors(index.Info)}
		for i, size := range cached.Sizes {
			if size <= 0 || size > len(items) {
				return
			}
			list.Items[i], items = mcp.Item{Name: cached.Names[i], JSON: items[:size:size]}, items[size:]
		}
		loaded.lists[kind] = knownList{list: list, at: time.UnixMilli(cached.At)}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.known, u.saved = loaded, loaded.lists[mcp.Tools].at
}

func (u *Upstream) saveCache() {
	u.saving.Lock() // Taken first, so that the last to write has the newest state.
	defer u.saving.Unlock()
	u.mu.Lock()
	snapshot := u.known
	u.mu.Unlock()

	index := cacheIndex{Version: cacheVersion, Info: snapshot.info}
	var items []rawjson.Value
	for kind, k := range snapshot.lists {
		if k.list == nil {
			continue
		}
		cached := &cachedList{At: k.at.UnixMilli()}
		for _, item := range k.list.Items {
			cached.Names, cached.Sizes, items = append(cached.Names, item.Name), append(cached.Sizes, len(item.JSON)), append(items, item.JSON)
		}
		index.Lists[kind] = cached
	}
	rest := slices.Concat(slices.Insert(items, 0, rawjson.Encode(index), []byte("\n"))...)
	if safefile.WriteCache(u.cachePath(), append([]byte(checksum(rest)+"\n"), rest...)) == nil { // Otherwise the next run asks the server again.
		prune(u.spec.CacheDir)
	}
}

// prune removes what has not been written for a long time. It looks at most once a day.
func prune(cacheDir string) {
	marker := filepath.Join(cacheDir, "pruned")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < restingAge || safefile.WriteCache(marker, nil) != nil {
		return
	}
	for _, folder := range []string{"lists", "logs", "called"} {
		entries, _ := os.ReadDir(filepath.Join(cacheDir, folder))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
				_ = os.Remove(filepath.Join(cacheDir, folder, entry.Name()))
			}
		}
	}
}
