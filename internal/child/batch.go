package child

import (
	"errors"
	"path/filepath"
	"strings"
)

func isBatch(path string) bool {
	extension := filepath.Ext(path)
	return strings.EqualFold(extension, ".cmd") || strings.EqualFold(extension, ".bat")
}

// batchCommandLine returns the command line on which cmd.exe runs a script such as npx.cmd, so that each
// argument reaches the program behind the script as text.
//
// The line is read three times: by cmd.exe, by cmd.exe again where the script says %*, and by the program.
// Carets would be used up by the first reading, whereas quotes last through all three.
func batchCommandLine(script string, args []string) (string, error) {
	words := make([]string, 0, 1+len(args))
	for _, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", errors.New("a batch file cannot be given an argument with a line break")
		}
		words = append(words, batchQuote(word))
	}
	// /d skips AutoRun commands, /e:on allows the substring in batchQuote, /v:off keeps ! literal,
	// and /s strips exactly the outer quotes.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func batchQuote(word string) string {
	const plain = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@\`
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	quoted := []byte{'"'}
	backslashes := "" // the program halves those that stand before a quote
	for _, c := range []byte(word) {
		switch c {
		case '"':
			// A doubled quote, unlike \", leaves cmd.exe inside the quotes.
			quoted = append(quoted, backslashes+`""`...)
		case '%':
			// Quotes do not stop %NAME%. An empty substring of %cd% after each sign does.
			quoted = append(quoted, "%%cd:~,%"...)
		default:
			quoted = append(quoted, c)
		}
		if backslashes += `\`; c != '\\' {
			backslashes = ""
		}
	}
	return string(quoted) + backslashes + `"`
}
