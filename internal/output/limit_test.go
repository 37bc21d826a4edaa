package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func textResult(text string) rawjson.Value { return Result(TextBlock(text)) }

func field(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in %.500q", pattern, text)
	}
	return match[1]
}

func held(text string) (*Store, string) {
	store := NewStore("").HoldInMemory()
	id, _, _ := store.save([]byte(text))
	return store, id
}

func TestWhatPassesTheLimit(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	screenshot := imageBlock(x(300_000))
	for name, c := range map[string]struct {
		result rawjson.Value
		limit  Limit
		passes bool
	}{
		"at the limit":          {textResult(x(100_000)), Limit{}, true},
		"one more":              {textResult(x(100_001)), Limit{}, false},
		"characters, not bytes": {textResult(strings.Repeat("語", 100_000)), Limit{}, true},
		"a huge setting":        {textResult(x(200_000)), Limit{Tokens: int(^uint(0) >> 1)}, true},
		"the tool's is higher":  {textResult(x(200_000)), Limit{ToolChars: 200_000}, true},
		"the tool's is lower":   {textResult(x(5_001)), Limit{ToolChars: 5_000}, false},
		"the tool's is capped":  {textResult(x(500_001)), Limit{ToolChars: 900_000}, false},
		"an image takes room":   {Result(screenshot, TextBlock(x(99_000))), Limit{}, false},
		"a mirror counts once": {
			rawjson.Open(textResult(x(90_000))).With("structuredContent", rawjson.Encode(map[string]string{"result": x(90_000)})).Bytes(), Limit{}, true,
		},
		"a screenshot counts once": {
			rawjson.Open(Result(screenshot)).With("structuredContent", rawjson.Encode(map[string]any{"png": []byte(x(300_000)), "width": 9})).Bytes(), Limit{}, true,
		},
	} {
		got, err := NewStore(t.TempDir()).Limit(c.result, c.limit)
		if passed := &got[0] == &c.result[0] && len(got) == len(c.result); passed != c.passes || err != nil {
			t.Errorf("%s: passed %v, %v", name, passed, err)
		}
	}
}

func TestSmallResultIsNotParsed(t *testing.T) {
	store, result := NewStore(""), textResult(strings.Repeat("x", 1<<20))
	if n := testing.AllocsPerRun(5, func() { _, _ = store.Limit(result, Limit{Tokens: 1_000_000}) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOneLongLineOfJSONIsSavedWhole(t *testing.T) {
	var rows []string
	for i := range 9_000 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"row-%d"}`, i, i))
	}
	whole := `{"rows":[` + strings.Join(rows, ",") + `],"next":null}`
	result := rawjson.Open(textResult(whole)).With("isError", []byte("true")).With("structuredContent", []byte(whole)).Bytes()
	dir := t.TempDir()
	got, err := NewStore(dir).Limit(result, Limit{Reader: "read_result"})
	if err != nil || len(got) >= 4_000 || !rawjson.True(rawjson.Get(got, "isError")) {
		t.Fatalf("%d bytes, %v: %.300s", len(got), err, got)
	}
	standIn := Parts(got)[0].Text
	for _, want := range []string{strconv.Itoa(len(whole)) + " characters", "read_result", "{rows: [9000 × {id: number, name: string}], next: null}", whole[:1_000]} {
		if !strings.Contains(standIn, want) {
			t.Errorf("no %.80q in %s", want, standIn)
		}
	}
	if saved, _ := os.ReadFile(field(t, standIn, `path: (.*)`)); string(saved) != whole {
		t.Error("the file differs from the text")
	}
	matches, err := NewStore(dir).Grep(t.Context(), field(t, standIn, `id: (r_\w+)`), `row-8123\b`, 0, 20_000)
	if err != nil || !strings.Contains(matches, `{"id":8123,"name":"row-8123"}`) || len(matches) > 500 {
		t.Errorf("another process finds %.600q, %v", matches, err)
	}
}

func TestStandInStaysSmall(t *testing.T) {
	wide := map[string]map[string]int{}
	for i := range 900 {
		wide[strings.Repeat("k", 200)+strconv.Itoa(i)] = map[string]int{strings.Repeat("j", 99): 1}
	}
	for _, whole := range []string{string(rawjson.Encode(wide)), strings.Repeat("## 見出し "+strings.Repeat("語", 50)+"\n", 5_000)} {
		got, _ := NewStore(t.TempDir()).Limit(textResult(whole), Limit{Reader: "read_result"})
		if standIn := Parts(got)[0].Text; utf8.RuneCountInString(standIn) >= 4_000 || !strings.Contains(standIn, "Outline:") {
			t.Errorf("%d characters: %.300s", utf8.RuneCountInString(standIn), standIn)
		}
	}
}

func TestImagesAreKeptOrSavedButNeverCut(t *testing.T) {
	first, second := strings.Repeat("1", 50_000), strings.Repeat("2", 50_000)
	got, _ := NewStore(t.TempDir()).Limit(Result(imageBlock(first), imageBlock(second)), Limit{Tokens: 2_000, ToolChars: 400_000})
	parts := Parts(got)
	saved, _ := os.ReadFile(parts[0].Text)
	if kept, _ := parts[1].Bytes(); len(parts) != 2 || string(kept) != first || string(saved) != second {
		t.Errorf("got %.200s", got)
	}
}

func TestBinaryContentNeverMakesAMessageTooLargeForClients(t *testing.T) {
	half, whole := strings.Repeat("1", maxResultBytes/2), strings.Repeat("2", maxResultBytes)
	for name, c := range map[string]struct {
		result      rawjson.Value
		kept, saved string
	}{
		"one too large":   {Result(imageBlock(whole), imageBlock("small")), "small", whole},
		"two that add up": {Result(imageBlock(half), imageBlock(half)), half, half},
		"a copy":          {rawjson.Open(Result(imageBlock(half))).With("structuredContent", rawjson.Encode(map[string]any{"png": []byte(half)})).Bytes(), half, ""},
	} {
		got, err := NewStore(t.TempDir()).Limit(c.result, Limit{})
		parts := Parts(got)
		if err != nil || len(got) > maxResultBytes || len(parts) != 2 {
			t.Fatalf("%s: %d bytes in %d parts, %v", name, len(got), len(parts), err)
		}
		saved, _ := os.ReadFile(parts[0].Text)
		if kept, _ := parts[1].Bytes(); string(kept) != c.kept || string(saved) != c.saved {
			t.Errorf("%s: kept %d bytes and saved %d", name, len(kept), len(saved))
		}
	}
}

func TestAnImageThatLosesOnlyItsCopyGainsNoEmptyText(t *testing.T) {
	alone := Result(imageBlock(strings.Repeat("1", maxResultBytes/2)))
	got, _ := NewStore(t.TempDir()).Limit(rawjson.Open(alone).With("structuredContent", alone).Bytes(), Limit{})
	if string(got) != string(alone) {
		t.Errorf("got %.100s", got)
	}
}

func TestNothingIsLostWhenNothingCanBeWritten(t *testing.T) {
	whole := strings.Repeat("x", 200_000) + "end"
	result := textResult(whole)
	if got, err := brokenStore(t).Limit(result, Limit{}); string(got) != string(result) || err == nil {
		t.Errorf("a short-lived process gets %.100s, %v", got, err)
	}
	store := brokenStore(t).HoldInMemory()
	got, err := store.Limit(result, Limit{})
	standIn := Parts(got)[0].Text
	page, _ := store.Page(field(t, standIn, `id: (r_\w+)`), 200_000, 10)
	if err != nil || strings.Contains(standIn, "path:") || !strings.HasSuffix(page, "the end]\nend") {
		t.Errorf("got %.200q and %q, %v", standIn, page, err)
	}
	store.heldSize = maxHeldBytes
	if got, err := store.Limit(result, Limit{}); string(got) != string(result) || err == nil {
		t.Errorf("with memory full too: %.100s, %v", got, err)
	}
}

func TestWarning(t *testing.T) {
	if got := Warning(textResult(strings.Repeat("x", 40_000))); !strings.Contains(got, "10000 tokens") {
		t.Errorf("got %q", got)
	}
	if got := Warning(textResult(strings.Repeat("x", 39_990))) + Warning(Result(imageBlock(strings.Repeat("x", 1<<20)))); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestOldAndSurplusResultsAreCleared(t *testing.T) {
	dir := t.TempDir()
	store, paths := NewStore(dir), map[string]string{}
	for name, age := range map[string]time.Duration{"stale": maxAge + time.Hour, "older": 2 * time.Hour, "newer": time.Hour} {
		_, paths[name], _ = store.save([]byte("12345"))
		if err := os.Chtimes(paths[name], time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	left := func() (names string) {
		for _, name := range []string{"stale", "older", "newer"} {
			if _, err := os.Stat(paths[name]); err == nil {
				names += name + " "
			}
		}
		return names
	}
	if _, _, err := NewStore(dir).save(nil); left() != "older newer " {
		t.Errorf("by age: %s, %v", left(), err)
	}
	if store.prune(9); left() != "newer " {
		t.Errorf("by size: %s", left())
	}
}

func TestAnIDNamesNoOtherFile(t *testing.T) {
	store := NewStore(t.TempDir())
	id, path, _ := store.save([]byte("x"))
	if err := os.Rename(path, filepath.Join(filepath.Dir(store.dir), "secret.txt")); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{id, "", "../secret", "r_/../../secret", "r_/./../secret"} {
		if page, err := store.Page(id, 0, 10); !errors.Is(err, fault.Usage) {
			t.Errorf("%q gives %q, %v", id, page, err)
		}
	}
}

func TestGrep(t *testing.T) {
	store, id := held("alpha\nbeta beta\r\nf(x\nalphabet")
	for pattern, want := range map[string]string{
		"beta":      "line 2, offset 6: beta beta\r\n[no more matches]",
		"^alpha":    "line 1, offset 0: alpha\nline 4, offset 21: alphabet\n[no more matches]",
		"f(x":       "line 3, offset 17: f(x\n[no more matches]",
		"(?i)ABET$": "line 4, offset 21: alphabet\n[no more matches]",
		"beta$":     "line 2, offset 6: beta beta\r\n[no more matches]",
		"BETA":      "[no match; case counts, unless the pattern starts with (?i)]",
	} {
		if got, err := store.Grep(t.Context(), id, pattern, 0, 1_000); got != want || err != nil {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}

func TestGrepInTheMiddleOfALongLine(t *testing.T) {
	x := strings.Repeat("x", matchContext)
	store, id := held(x + x + "!" + x + x + "\nxy")
	for pattern, want := range map[string]string{
		"!":     "line 1, offset 150: …" + x + "!" + x + "…\n[no more matches]",
		"^x":    "line 2, offset 602: xy\n[no more matches]",
		`\bx+!`: "[no match; case counts, unless the pattern starts with (?i)]",
	} {
		if got, err := store.Grep(t.Context(), id, pattern, 1, 1_000); got != want || err != nil {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}

func TestGrepPagesThroughEveryMatchOfOneLine(t *testing.T) {
	var whole, all strings.Builder
	for i := range 300 {
		fmt.Fprintf(&whole, "<%d>%s", i, strings.Repeat("é", i%170))
	}
	store, id := held(whole.String())
	for offset := 0; ; {
		matches, err := store.Grep(t.Context(), id, `<\d+>`, offset, 2_000)
		if all.WriteString(matches); err != nil || len(matches) > 2_100 || !utf8.ValidString(matches) {
			t.Fatalf("got %q, %v", matches, err)
		}
		if strings.HasSuffix(matches, "[no more matches]") {
			break
		}
		offset, _ = strconv.Atoi(field(t, matches, `next offset: (\d+)`))
	}
	for i := range 300 {
		if !strings.Contains(all.String(), fmt.Sprintf("<%d>", i)) {
			t.Errorf("match %d is missing", i)
		}
	}
}

func FuzzPagesJoinUp(f *testing.F) {
	f.Add("a語\n😀é😀😀b", uint8(5), "😀|$")
	f.Add("😀😀😀", uint8(0), "")
	f.Fuzz(func(t *testing.T, whole string, step uint8, pattern string) {
		store, id := held(whole)
		size := max(int(step), utf8.UTFMax)
		var joined strings.Builder
		for offset := 0; offset < len(whole); offset += size {
			page, err := store.Page(id, offset, size)
			if err != nil || utf8.ValidString(whole) && !utf8.ValidString(page) {
				t.Fatalf("got %q, %v", page, err)
			}
			_, page, _ = strings.Cut(page, "\n")
			joined.WriteString(page)
		}
		if joined.String() != whole {
			t.Errorf("got %q", joined.String())
		}
		_, _ = store.Grep(t.Context(), id, pattern, int(step), size)
	})
}

func BenchmarkLimit(b *testing.B) {
	for _, megabytes := range []int{1, 50} {
		result := textResult(strings.Repeat(`{"id":1,"name":"abcdefghijklm"}`+"\n", megabytes<<20/32))
		b.Run(fmt.Sprintf("save %d MB", megabytes), func(b *testing.B) {
			store := NewStore(b.TempDir())
			for b.Loop() {
				_, _ = store.Limit(result, Limit{})
			}
		})
	}
}
