// Package setup joins the files, the user's consent and the resolver, and records the user's decisions.
package setup

import (
	"context"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

// Setup is one project's configuration at one moment.
type Setup struct {
	*config.Sources
	Plan *resolve.Plan
}

// Load reads everything and decides. All it may write is a new pin, in patchbay's own store.
func Load(places config.Places, selection config.Selection) (*Setup, error) {
	sources, record, err := read(places, selection)
	if err != nil {
		return nil, err
	}
	plan := resolve.Resolve(sources, record)
	if plan.NewPins == nil {
		return &Setup{sources, plan}, nil
	}
	store := consent.Store(places.StateDir)
	err = store.Update(context.Background(), func(latest *consent.Record) error {
		plan = resolve.Resolve(sources, latest) // Another process may have pinned something else since.
		for reach, pins := range plan.NewPins {
			for name, digest := range pins {
				latest.Pinned.Put(reach, name, digest)
			}
		}
		return nil
	})
	if err != nil { // A read-only home, as in a container, must not undo the user's approvals.
		plan.Problems = append(plan.Problems, config.Problem{
			File: store.Path, Severity: config.Warning, Hint: "set PATCHBAY_HOME to a folder that can be written",
			Message: "approvals by name cannot be pinned, so an edited entry would not be asked about: " + err.Error(),
		})
	}
	return &Setup{sources, plan}, nil
}

func read(places config.Places, selection config.Selection) (*config.Sources, *consent.Record, error) {
	var stamps config.Stamps
	store := consent.Store(places.StateDir)
	stamps.Watch(store.Path)
	record, err := store.Load()
	if err != nil {
		return nil, nil, err
	}
	sources, err := config.Read(places, selection, record.Trusted)
	if err != nil {
		return nil, nil, err
	}
	sources.Stamps.Join(stamps)
	return sources, &record, nil
}
