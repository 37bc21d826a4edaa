//go:build linux

package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A table prints as Markdown, so that it can be pasted into the docs.
type table struct {
	bench *bench
	rows  [][]string
}

func (b *bench) table(headings ...string) *table { return &table{bench: b, rows: [][]string{headings}} }

func (b *bench) comparisons() *table {
	return b.table("What", "Measured", "Floor or peer", "Its figure", "Ratio", "Target", "Met")
}

// A target bounds a ratio. The zero value is no target.
type target struct{ atLeast, atMost float64 }

func (g target) judge(ratio float64) (bound, met string) {
	switch {
	case g == target{}:
		return "", ""
	case g.atMost > 0:
		bound = fmt.Sprintf("at most %g", g.atMost)
	default:
		bound = fmt.Sprintf("at least %g", g.atLeast)
	}
	if ratio < g.atLeast || g.atMost > 0 && ratio > g.atMost {
		return bound, "NO"
	}
	return bound, "yes"
}

// compare adds a row for the ratio of measured to base.
func (t *table) compare(what string, measured figure, against string, base figure, goal target) {
	row := []string{what, t.cell(what, measured), against, t.cell(against, base), "", "", ""}
	if measured.err == nil && base.err == nil {
		ratio := measured.value / base.value
		row[4] = digits(ratio)
		row[5], row[6] = goal.judge(ratio)
	}
	t.rows = append(t.rows, row)
}

func (t *table) cell(what string, f figure) string {
	if f.err != nil {
		t.bench.failures = append(t.bench.failures, fmt.Sprintf("%s: %v", what, f.err))
		return "FAILED"
	}
	return digits(f.value) + " " + f.unit
}

// digits gives three significant ones, and never an exponent.
func digits(value float64) string {
	decimals := 2 - math.Floor(math.Log10(math.Abs(value)))
	return strconv.FormatFloat(value, 'f', int(min(max(decimals, 0), 4)), 64)
}

func (t *table) print() {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range t.rows {
		for i, cell := range row {
			fmt.Printf("| %-*s ", widths[i], cell)
		}
		fmt.Println("|")
		if n == 0 {
			for _, width := range widths {
				fmt.Print("|" + strings.Repeat("-", width+2))
			}
			fmt.Println("|")
		}
	}
}
