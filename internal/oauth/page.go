package oauth

import (
	"fmt"
	"html"
	"net/http"
)

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark }
  body { margin: 0; min-height: 90vh; display: grid; place-items: center; font: 1rem/1.5 system-ui, sans-serif }
  main { max-width: 32rem; margin: 1.5rem; padding-left: 1.25rem; border-left: .25rem solid %[3]s; overflow-wrap: anywhere }
  h1 { margin: 0 0 .25rem; font-size: 1.5rem; font-weight: 600 }
  p { margin: 0; opacity: .75 }
</style>
<main>
  <h1>%[1]s</h1>
  <p>%[2]s</p>
</main>
</html>
`

// writePage answers the browser with a page that loads nothing, since its address holds the code.
func writePage(w http.ResponseWriter, status int, heading, detail string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	colour := "#2da44e"
	if status != http.StatusOK {
		colour = "#cf222e"
	}
	fmt.Fprintf(w, page, html.EscapeString(heading), html.EscapeString(detail), colour)
}
