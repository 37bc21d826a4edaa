package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Obstacles reads the configuration as the gateway will, and names each server that would not work there.
func Obstacles(client clients.Client, served *setup.Setup, gateway clients.Gateway) (notes []config.Note) {
	places, root := served.Places, served.Folders.Root
	places.Env = slices.Clone(gateway.Env)
	for _, name := range gateway.Forward {
		if value, set := served.Places.Env.Lookup(name); set {
			places.Env = places.Env.With(name, value)
		}
	}
	there, err := setup.Load(places, served.Selection)
	if err != nil {
		return []config.Note{{Message: "the gateway will not start: " + err.Error()}}
	}
	var untrusted []string
	for _, server := range there.Plan.Servers {
		if server.Verdict == resolve.Pending {
			notes = append(notes, config.Note{
				Message: server.Name + " will not start until it is approved",
				Hint:    "run: " + text.Command("-C "+text.ShellWord(root)+" approve", server.Name),
			})
		} else if server.Verdict == resolve.Untrusted && !served.Trust.Folder {
			untrusted = append(untrusted, server.Name)
		}
	}
	if untrusted != nil {
		notes = append(notes, config.Note{
			Message: strings.Join(untrusted, ", ") + " will not start until " + root + " is trusted",
			Hint:    "run: patchbay trust " + text.ShellWord(root),
		})
	}
	for _, server := range agreed(there) {
		notes = append(notes, lacks(client, served.Places, server.Definition)...)
	}
	return notes
}

// lacks names the variables and the program that a server would go without. here has the user's own variables.
func lacks(client clients.Client, here config.Places, d *config.Definition) (notes []config.Note) {
	var unset []string
	for _, variable := range d.Variables {
		_, inShell := here.Env.Lookup(variable.Name)
		lost := variable.State == config.Unset || variable.State == config.Defaulted && inShell && variable.Name != "CLAUDE_PROJECT_DIR"
		if lost && !slices.Contains(unset, variable.Name) {
			unset = append(unset, variable.Name)
		}
	}
	if unset != nil {
		why := map[clients.Environment]string{
			clients.Withheld:  "does not pass on",
			clients.Inherited: "has only if it is started from a shell that exports it",
			clients.ByName:    "passes on, but this shell does not have",
		}[client.Environment]
		notes = append(notes, config.Note{
			Message: fmt.Sprintf("%s uses %s, which %s %s", d.Name, strings.Join(unset, ", "), client.Title, why),
			Hint:    `"env" in ` + here.UserSettingsFile() + " sets a variable for every client",
		})
	}
	if d.Launch.Type != config.Stdio {
		return notes
	}
	if _, err := child.LookPath(d.Launch); err != nil {
		notes = append(notes, config.Note{
			Message: d.Name + " runs " + d.Masked().Command + ", which the gateway would not find",
			Hint:    "put it on PATH and run install again, or give its full path in " + config.Place(d.File, d.Line),
		})
	}
	return notes
}
