package upstream

import (
	"os"
	"path/filepath"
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

type cacheFile struct {
	Version int                    `json:"version"`
	Info    mcp.Info               `json:"info"`
	Lists   [mcp.Kinds]*cachedList `json:"lists"`
}

type cachedList struct {
	At    time.Time       `json:"at"`
	Names []string        `json:"names"` // kept apart so that loading need not open each item
	Items []rawjson.Value `json:"items"`
}

func (u *Upstream) cachePath() string {
	return filepath.Join(u.spec.CacheDir, "lists", u.id.definition+".json")
}

// loadCache takes any damage for a miss.
func (u *Upstream) loadCache() {
	var file cacheFile
	data, err := safefile.Read(u.cachePath())
	if err != nil || rawjson.Decode(data, &file) != nil || file.Version != cacheVersion {
		return
	}
	loaded := known{info: file.Info}
	for kind, cached := range file.Lists {
		if cached == nil || len(cached.Names) != len(cached.Items) || cached.At.After(time.Now()) {
			continue
		}
		list := &List{Items: make([]mcp.Item, len(cached.Items)), Mirrored: u.spec.mirrors(file.Info)}
		for i, item := range cached.Items {
			list.Items[i] = mcp.Item{Name: cached.Names[i], JSON: item}
		}
		loaded.lists[kind] = knownList{list: list, at: cached.At}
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

	var lists []rawjson.Value
	for _, k := range snapshot.lists {
		if k.list == nil {
			lists = append(lists, rawjson.Value("null"))
			continue
		}
		names, items := make([]string, len(k.list.Items)), make([]rawjson.Value, len(k.list.Items))
		for i, item := range k.list.Items {
			names[i], items[i] = item.Name, item.JSON
		}
		// Assembled by hand, as encoding would respace the items and they would no longer equal the server's.
		lists = append(lists, rawjson.Object{
			{Key: "at", Value: rawjson.Encode(k.at)}, {Key: "names", Value: rawjson.Encode(names)}, {Key: "items", Value: rawjson.Array(items)},
		}.Bytes())
	}
	file := rawjson.Object{
		{Key: "version", Value: rawjson.Encode(cacheVersion)},
		{Key: "info", Value: rawjson.Encode(snapshot.info)},
		{Key: "lists", Value: rawjson.Array(lists)},
	}
	if err := safefile.WriteCache(u.cachePath(), file.Bytes()); err == nil { // Otherwise the next run asks the server again.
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
