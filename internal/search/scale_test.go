package search

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// generate makes a catalog whose words are as unevenly frequent as real ones, with twenty tools a server.
func generate(tools int) []Document {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := slices.Collect(words(strings.ReplaceAll(synonymList, "_", " ")))
	for range 8000 {
		invented := make([]byte, 4+random.IntN(7))
		for i := range invented {
			invented[i] = byte('a' + random.IntN(26))
		}
		vocabulary = append(vocabulary, string(invented))
	}
	zipf := rand.NewZipf(random, 1.1, 8, uint64(len(vocabulary)-1))
	phrase := func(length int, joint string) string {
		picked := make([]string, length)
		for i := range picked {
			picked[i] = vocabulary[zipf.Uint64()]
		}
		return strings.Join(picked, joint)
	}
	documents := make([]Document, tools)
	for i := range documents {
		d := Document{Server: vocabulary[len(vocabulary)-1-i/20], Name: fmt.Sprint(phrase(3, "_"), "_", i%20), Description: phrase(8, " ") + ". " + phrase(17, " ")}
		properties := map[string]any{}
		for range 3 {
			properties[phrase(2, "_")] = map[string]string{"type": "string", "description": phrase(7, " ")}
		}
		d.ID = d.Server + "__" + d.Name
		d.Definition = rawjson.Encode(map[string]any{
			"name": d.Name, "description": d.Description, "inputSchema": map[string]any{"type": "object", "properties": properties},
		})
		documents[i] = d
	}
	return documents
}

var sampleQueries = []struct{ name, text string }{
	{"terse", "create issue"},
	{"sentence", "Could you find the latest invoices for this customer and send a summary to the finance channel?"},
	{"typos", "serach repositry comits"},
	{"portuguese", "listar os arquivos de uma pasta"},
	{"select", "select:files.read_file,create_issue"},
}

func TestEveryToolIsFoundByItsName(t *testing.T) {
	documents := generate(500)
	x := New(documents)
	for i, d := range documents {
		for _, text := range []string{d.ID, "select:" + d.Server + "." + d.Name, d.Server + " " + strings.ReplaceAll(d.Name, "_", " ")} {
			if got := x.Search(Query{Text: text, Limit: 3}); !slices.Contains(got, i) {
				t.Errorf("%s: got %v, want %d", text, got, i)
			}
		}
	}
}

func TestAnswersAreTheSameForAnyLimitAndCaller(t *testing.T) {
	documents := generate(500)
	x, other := New(documents), New(documents)
	var callers sync.WaitGroup
	for _, query := range sampleQueries[:4] {
		for _, limit := range []int{1, 5, shortlistLength + 1} {
			callers.Go(func() {
				all, got := other.Search(Query{Text: query.text}), x.Search(Query{Text: query.text, Limit: limit})
				if len(all) == 0 || !slices.Equal(got, all[:min(limit, len(all))]) {
					t.Errorf("%s: got %v, which is not the first %d of %v", query.name, got, limit, all)
				}
			})
		}
	}
	callers.Wait()
}

func TestIndexIsCompact(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	x := New(generate(1000))
	x.Search(Query{Text: "listar arquivos enviados"})
	if size := heap() - before; size > 3<<20 {
		t.Errorf("1,000 tools and the word lists take %d bytes", size)
	}
	runtime.KeepAlive(x)
}

func FuzzSearch(f *testing.F) {
	for _, query := range sampleQueries {
		f.Add(query.text, "addPerson", `{"inputSchema":{"properties":{"a":{"enum":["b"]}}}}`)
	}
	f.Add(`+GitHub "天气" ~/a.md +é`, "", "{")
	f.Fuzz(func(t *testing.T, query, name, definition string) {
		documents := append(catalog(workplace), Document{Server: name, Name: name, Description: query, Definition: []byte(definition)})
		x := New(documents)
		for _, server := range []string{"", "github"} {
			found := x.Search(Query{Text: query, Server: server})
			for place, i := range found {
				if slices.Index(found, i) != place || server != "" && documents[i].Server != server {
					t.Errorf("%q on %q gives %v", query, server, found)
				}
			}
		}
	})
}

var catalogSizes = []int{300, 3000, 30000}

func BenchmarkNew(b *testing.B) {
	for _, size := range catalogSizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			documents := generate(size)
			b.ReportAllocs()
			for b.Loop() {
				New(documents)
			}
		})
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, size := range catalogSizes {
		x := New(generate(size))
		for _, query := range sampleQueries {
			b.Run(fmt.Sprint(query.name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					x.Search(Query{Text: query.text, Limit: 8})
				}
			})
		}
	}
}
