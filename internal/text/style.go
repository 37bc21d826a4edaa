package text

// A Style is the parameter of an SGR escape sequence. None names a background, so all suit light and dark terminals.
type Style string

// The styles.
const (
	Bold    Style = "1"
	Dim     Style = "2"
	Reverse Style = "7"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Cyan    Style = "36"
)

// Reset ends every style.
const Reset = "\x1b[0m"

// Paint returns words in the style.
func (s Style) Paint(words string) string {
	if words == "" {
		return ""
	}
	return "\x1b[" + string(s) + "m" + words + Reset
}
