package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/patchbay-mcp/patchbay/internal/browser"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// elicit puts a server's question to the person at the terminal. The end of input, Ctrl-D, cancels it.
func (a *app) elicit(ctx context.Context, server string, params rawjson.Value) (rawjson.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request := rawjson.Open(params)
	a.stderr.printf("%s %s\n", a.stderr.paint(text.Cyan, "The server "+text.Line(server)+" asks:"), text.Printable(rawjson.String(request.Get("message"))))
	var accepted bool
	var content rawjson.Value
	var err error
	switch mode := rawjson.String(request.Get("mode")); mode {
	case "", "form":
		content, err = a.fillForm(ctx, schema.Parse(request.Get("requestedSchema")).Fields())
		accepted = content != nil
	case "url":
		accepted, err = a.visit(ctx, rawjson.String(request.Get("url")))
	default:
		err = fault.New(fault.Usage, "unknown elicitation mode %q", mode)
	}
	action := "decline"
	switch {
	case errors.Is(err, io.EOF):
		a.stderr.printf("\n")
		action = "cancel"
	case err != nil:
		return nil, err
	case accepted:
		action = "accept"
	}
	return rawjson.Object{{Key: "action", Value: rawjson.Quote(action)}, {Key: "content", Value: content}}.Bytes(), nil
}

// choose asks until the answer starts one of the options. An empty answer is the first.
func (a *app) choose(ctx context.Context, question string, options ...string) (string, error) {
	for {
		answer, err := a.ask(ctx, question)
		if err != nil {
			return "", err
		}
		for _, option := range options {
			if strings.HasPrefix(option, strings.ToLower(strings.TrimSpace(answer))) {
				return option, nil
			}
		}
	}
}

// fillForm returns nil if the person declines.
func (a *app) fillForm(ctx context.Context, fields []schema.Field) (rawjson.Value, error) {
	if len(fields) == 0 {
		if choice, err := a.choose(ctx, "Accept? [y/N]", "no", "yes"); choice != "yes" {
			return nil, err
		}
		return rawjson.Value("{}"), nil
	}
	if choice, err := a.choose(ctx, "Answer? [Y/n]", "yes", "no"); choice != "yes" {
		return nil, err
	}
	for {
		answers := make(rawjson.Object, len(fields))
		for i, field := range fields {
			value, err := a.askField(ctx, field)
			if err != nil {
				return nil, err
			}
			answers[i] = rawjson.Member{Key: field.Name, Value: value}
			fields[i].Default, fields[i].Required = value, false // Enter keeps it, should the person edit.
		}
		a.remark("%s", answers.Bytes())
		switch choice, err := a.choose(ctx, "Send this? [Y/n/e(dit)]", "yes", "no", "edit"); choice {
		case "yes":
			return answers.Bytes(), nil
		case "edit":
		default:
			return nil, err
		}
	}
}

func (a *app) askField(ctx context.Context, field schema.Field) (rawjson.Value, error) {
	if field.Description != "" {
		a.stderr.printf("%s\n", a.stderr.paint(text.Dim, text.Printable(field.Description)))
	}
	for i, choice := range field.Choices {
		a.remark("  %d. %s", i+1, text.Line(cmp.Or(choice.Title, choice.Text())))
	}
	prompt := text.Line(cmp.Or(field.Title, field.Name))
	if expects := field.Expects(); expects != "" {
		prompt += " (" + expects + ")"
	}
	if field.Default != nil {
		prompt += " [" + string(field.Default) + "]"
	} else if !field.Required {
		prompt += " [optional]"
	}
	for {
		line, err := a.ask(ctx, prompt+":")
		if err != nil {
			return nil, err
		}
		value, err := field.Answer(line)
		if err == nil {
			return value, nil
		}
		a.warn("%v", err)
	}
}

// visit shows an address whole, and opens it only on a yes.
func (a *app) visit(ctx context.Context, address string) (bool, error) {
	page, err := url.Parse(address)
	if err != nil || page.Hostname() == "" || page.Scheme != "https" && page.Scheme != "http" || text.Line(address) != address {
		a.warn("declined, since %q is not a web address", address)
		return false, nil //nolint:nilerr // A decline is the answer to an address that does not parse.
	}
	site := page.Hostname()
	a.remark("  %s", address)
	if strings.Contains(strings.ToLower(site), "xn--") || strings.ContainsFunc(site, func(r rune) bool { return r > unicode.MaxASCII }) {
		a.warn("this site's name has letters that can imitate others")
	}
	if choice, err := a.choose(ctx, "Open this page on "+site+"? [y/N]", "no", "yes"); choice != "yes" {
		return false, err
	}
	if err := browser.Open(a.env(), address); err != nil {
		a.warn("open the address yourself: %v", err)
	}
	_, err = a.ask(ctx, "Press Enter when you have finished there.")
	return err == nil, err
}
