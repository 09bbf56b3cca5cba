//go:build !linux

package checkpoint

// notifier is only for Linux. Elsewhere every snapshot looks at every file.
type notifier struct{}

func newNotifier() *notifier { return nil }

func (*notifier) close() {}

func (*notifier) watch(dir, bool) int32 { return 0 }

func (*notifier) written() (map[int32]bool, bool) { return nil, false }
