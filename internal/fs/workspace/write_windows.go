package workspace

import (
	"io/fs"
	"os"
)

// HasHardLinks reports false: a file's description does not say on Windows.
func HasHardLinks(fs.FileInfo) bool { return false }

// On Windows a new file takes its folder's permissions.
func copyOwner(*os.File, fs.FileInfo) {}
func copyAttributes(*os.File, string) {}

// syncDir does nothing: Windows cannot sync a folder, and NTFS journals renames.
func syncDir(*os.Root, string) error { return nil }
