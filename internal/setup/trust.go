package setup

import (
	"context"
	"os"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// Trust trusts the project of a folder and, if recursive, all that lies below the folder.
func Trust(ctx context.Context, stateDir, dir string, recursive bool) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fault.New(fault.Usage, "%s: there is no such folder", dir)
	}
	folders := config.FindFolders(dir)
	return updateConsent(ctx, stateDir, func(record *consent.Record) {
		granted := &record.Trusted
		if !slices.Contains(granted.Folders, folders.Key) {
			granted.Folders = append(granted.Folders, folders.Key)
		}
		if recursive && !slices.Contains(granted.Trees, folders.Dir) {
			granted.Trees = append(granted.Trees, folders.Dir)
		}
	})
}

// RevokeTrust undoes Trust, even for a folder that is gone.
func RevokeTrust(ctx context.Context, stateDir, dir string) error {
	folders := config.FindFolders(dir)
	here := func(folder string) bool { return folder == folders.Key || folder == folders.Dir }
	return updateConsent(ctx, stateDir, func(record *consent.Record) {
		record.Trusted.Folders = slices.DeleteFunc(record.Trusted.Folders, here)
		record.Trusted.Trees = slices.DeleteFunc(record.Trusted.Trees, here)
	})
}
