package workspace

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: on Windows a new file takes its folder's permissions.
func copyOwner(*os.File, fs.FileInfo) {}

// syncDir does nothing: Windows cannot sync a folder, and NTFS journals renames.
func syncDir(*os.Root, string) error { return nil }
