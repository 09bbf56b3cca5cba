package checkpoint

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyFoldersThatWereWrittenToAreScannedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, project+many+commit+settle)
	defer r.Rest()
	before, err := r.Take(t.Context(), nil)
	must(t, err)
	if before.at("many").folder.watch == 0 {
		t.Skip("no notifications here")
	}
	file, err := os.OpenFile(filepath.Join(r.dir, "src", "c.txt"), os.O_RDWR, 0)
	must(t, err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	mapped[0] = 'S'
	must(t, unix.Munmap(mapped), file.Close())
	r.sh("cat many/*")
	after, err := r.Take(t.Context(), before)
	must(t, err)
	equal(t, after.at("many").folder == before.at("many").folder, true)
	equal(t, after.at("src").folder == before.at("src").folder, false)
}
