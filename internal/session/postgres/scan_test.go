//go:build unix

package postgres

import (
	"testing"

	"pollux/internal/session/postgres/pgtest"
	"pollux/internal/session/storetest"
)

func TestScan(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	storetest.Scans(t, open(t, pgtest.URL(server.Address, server.Database(t)), "scan"))
}
