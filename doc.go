// Package patchbay runs the MCP servers that Claude Code is configured with, for any Go program.
//
// [Open] reads Claude Code's files and gives a [Host]. Nothing is started until it is needed:
//
//	options, err := patchbay.ProcessOptions()
//	…
//	host, err := patchbay.Open(ctx, options)
//	…
//	defer host.Close()
//	found, err := host.Search(ctx, patchbay.Query{Text: "create an issue"})
//	…
//	result, err := host.Call(ctx, found.Tools[0].ID, json.RawMessage(`{"title": "It works"}`))
//
// # What may run
//
// [Host.Servers] gives each server's [Status] and the reason for it. A project's server starts only after
// [Host.Approve], and managed policy always holds. [Host.Call] is the only road to a tool, so permission
// rules hold there. A Host notices when the files change; there is nothing to reload.
//
// # Exact results
//
// Arguments, schemas and results are raw JSON and pass unchanged. A call that may have run is never sent again.
//
// # Errors and questions
//
// Every failure is an [Error] with a [Kind], which errors.Is tests for, and often a hint that says what to
// type. A tool that reports an error of its own is no failure: its result has "isError" set.
// The package never prints or prompts. Progress and questions go to a [Caller], and a missing callback means no.
//
// Package agent builds on a Host to give a model tool search and output limits.
package patchbay
