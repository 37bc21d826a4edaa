package cli

import (
	"fmt"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// printProblems prints problems under the files that they are about.
func (a *app) printProblems(problems []patchbay.Problem) {
	var files []string
	byFile := map[string][]patchbay.Problem{}
	for _, problem := range problems {
		if byFile[problem.File] == nil {
			files = append(files, problem.File)
		}
		byFile[problem.File] = append(byFile[problem.File], problem)
	}
	for _, file := range files {
		a.stdout.printf("\n%s\n", a.stdout.paint(text.Bold, text.Line(file)))
		for _, problem := range byFile[file] {
			var place []string
			if problem.Server != "" {
				place = append(place, "["+problem.Server+"]")
			}
			if problem.Line > 0 {
				place = append(place, fmt.Sprintf("line %d:", problem.Line))
			}
			a.printProblem(strings.Join(place, " "), problem)
		}
	}
}

func (a *app) printProblem(place string, problem patchbay.Problem) {
	label := a.stdout.paint(text.Yellow, "[Warning]")
	if problem.Severity == config.Error {
		label = a.stdout.paint(text.Red, "[Error]")
	}
	message := strings.ReplaceAll(text.Printable(strings.TrimSpace(text.Line(place)+" "+problem.Message)), "\n", "\n    ")
	a.stdout.printf("  %s %s\n", label, message)
	a.printHint("    ", problem.Hint)
}

// printHint prints a hint on stdout. On a terminal the reader is the user whom it says to ask.
func (a *app) printHint(indent, hint string) {
	if a.stdout.terminal {
		hint = strings.TrimPrefix(hint, "ask the user to ")
	}
	if hint != "" {
		a.stdout.printf("%s%s %s\n", indent, a.stdout.paint(text.Cyan, "hint:"), strings.ReplaceAll(text.Printable(a.pasteable(hint)), "\n", " "))
	}
}
