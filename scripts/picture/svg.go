//go:build unix

package main

import (
	"fmt"
	"html"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

const cellWidth, cellHeight, margin = 9, 20, 14

// The picture follows its reader's choice of light or dark, as the panel follows a terminal's palette.
const header = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>patchbay panel</title>
<style>
svg{--bg:#fff;--fg:#1f2328;--edge:#d1d9e0;--1:#cf222e;--2:#1a7f37;--3:#9a6700;--6:#1b7c83}
@media(prefers-color-scheme:dark){svg{--bg:#14181f;--fg:#e6edf3;--edge:#3d444d;--1:#ff7b72;--2:#56d364;--3:#e3b341;--6:#56d4dd}}
text{font:15px ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre;fill:var(--fg)}
path{stroke:var(--fg);opacity:.35;shape-rendering:crispEdges}rect{fill:var(--fg)}
.b{font-weight:700}.d{opacity:.62}.u{text-decoration:underline}.r{fill:var(--bg)}
.c1{fill:var(--1)}.c2{fill:var(--2)}.c3{fill:var(--3)}.c6{fill:var(--6)}
</style>
<rect x=".5" y=".5" width="%[3]d" height="%[4]d" rx="8" style="fill:var(--bg);stroke:var(--edge)"/>
`

// Rules are drawn as a terminal draws them, since a font's would leave gaps.
var rules = map[string]string{"─": "m0 10h9", "┄": "m1 10h2m2 0h2", "│": "m4 0v20", "┬": "m0 10h9m-5 0v10", "┴": "m0 10h9m-5 0v-10"}

func draw(screen *vt.Emulator) string {
	var svg, path strings.Builder
	width, height := screen.Width()*cellWidth+2*margin, screen.Height()*cellHeight+2*margin
	fmt.Fprintf(&svg, header, width, height, width-1, height-1)
	for y := range screen.Height() {
		for x := 0; x < screen.Width(); {
			left, top := margin+x*cellWidth, margin+y*cellHeight
			if strokes, isRule := rules[screen.CellAt(x, y).Content]; isRule {
				fmt.Fprintf(&path, "M%d %d%s", left, top, strokes)
				x++
				continue
			}
			text, cells := textAt(screen, x, y)
			style := screen.CellAt(x, y).Style
			if x += cells; style.Attrs&uv.AttrReverse != 0 {
				fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="%d" shape-rendering="crispEdges"/>`+"\n", left, top, cells*cellWidth, cellHeight)
			}
			if strings.TrimSpace(text) != "" {
				fmt.Fprintf(&svg, `<text x="%d" y="%d" textLength="%d" class="%s">%s</text>`+"\n",
					left, top+15, cells*cellWidth, classes(style), html.EscapeString(text))
			}
		}
	}
	if at := screen.CursorPosition(); !screen.CursorHidden() {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="2" height="%d"/>`+"\n", margin+at.X*cellWidth, margin+at.Y*cellHeight, cellHeight)
	}
	return svg.String() + `<path d="` + path.String() + "\"/>\n</svg>\n"
}

// textAt returns a run of cells in one style. Any character but ASCII is a run of its own, as its font may have another width.
func textAt(screen *vt.Emulator, x, y int) (text string, cells int) {
	first := screen.CellAt(x, y)
	for text, cells = first.Content, 1; len(first.Content) == 1 && x+cells < screen.Width(); cells++ {
		next := screen.CellAt(x+cells, y)
		if len(next.Content) != 1 || !next.Style.Equal(&first.Style) {
			break
		}
		text += next.Content
	}
	return text, cells
}

func classes(style uv.Style) string {
	var names []string
	for _, attribute := range []struct {
		set  bool
		name string
	}{
		{style.Attrs&uv.AttrBold != 0, "b"}, {style.Attrs&uv.AttrFaint != 0, "d"},
		{style.Attrs&uv.AttrReverse != 0, "r"}, {style.Underline != uv.UnderlineNone, "u"},
	} {
		if attribute.set {
			names = append(names, attribute.name)
		}
	}
	if colour, ok := style.Fg.(ansi.BasicColor); ok {
		names = append(names, fmt.Sprintf("c%d", colour))
	}
	return strings.Join(names, " ")
}
