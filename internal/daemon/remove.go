package daemon

import (
	"context"
	"os"
)

// Remove stops the daemons of a cache folder that is about to be deleted, and deletes their own folder,
// which may lie outside it.
func Remove(ctx context.Context, cacheDir string) error {
	if _, err := Stop(ctx, cacheDir); err != nil {
		return err
	}
	return os.RemoveAll(socketDir(cacheDir))
}
