package postgres

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"pollux/internal/session"
)

// blobs locks a blob's row before it adds or drops a hold, so that none is freed
// while it is being taken up. Rows are locked in order, which rules out deadlock.
type blobs struct{ *Store }

// Blobs implements [session.Store].
func (s *Store) Blobs() session.Blobs { return blobs{s} }

// Secrets implements [session.Store].
func (s *Store) Secrets() session.Blobs { return s.LocalSecrets }

// write commits statements that are safe to repeat. A cancelled turn's are saved too.
func (b blobs) write(ctx context.Context, id string, statements ...statement) error {
	cancelled := b.writers.cancelOf(ctx, id)
	return b.retry(cancelled, func() error {
		return b.attempt(context.Background(), cancelled, func(ctx context.Context, c *conn) error { return c.commit(ctx, statements...) })
	})
}

func (b blobs) read(ctx context.Context, id string, op operation) error {
	return b.explain(b.attempt(ctx, b.writers.cancelOf(ctx, id), op))
}

func (b blobs) Put(ctx context.Context, id string, all ...session.Blob) error {
	var statements []statement
	for _, blob := range slices.SortedFunc(slices.Values(all), func(a, b session.Blob) int { return strings.Compare(a.Key, b.Key) }) {
		statements = append(statements, sql(`WITH locked AS (
				INSERT INTO pollux.blobs VALUES ($1, $3, $4) ON CONFLICT (namespace, key) DO UPDATE SET data = excluded.data RETURNING key)
			INSERT INTO pollux.holds SELECT $1, $2, key FROM locked ON CONFLICT DO NOTHING`,
			b.namespace, id, blob.Key, blob.Compressed))
	}
	return b.write(ctx, id, statements...)
}

func (b blobs) Hold(ctx context.Context, id string, keys ...string) ([]string, error) {
	valid := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !session.ValidKey(key) })
	held := map[string]bool{}
	err := b.write(ctx, id, sql(`WITH locked AS (
			SELECT key FROM pollux.blobs WHERE namespace = $1 AND key = ANY (string_to_array($3, ',')) ORDER BY key FOR SHARE
		), held AS (INSERT INTO pollux.holds SELECT $1, $2, key FROM locked ON CONFLICT DO NOTHING)
		SELECT key FROM locked`, b.namespace, id, strings.Join(valid, ",")).each(func(r row) { held[string(r[0])] = true }))
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return held[key] }), err
}

func (b blobs) Get(ctx context.Context, id, key string) (data []byte, err error) {
	if !session.ValidKey(key) {
		return nil, session.ErrNoBlob
	}
	found := false
	err = b.read(ctx, id, func(ctx context.Context, c *conn) error {
		return c.commit(ctx, sql(`SELECT data FROM pollux.blobs WHERE namespace = $1 AND key = $2`, b.namespace, key).
			each(func(r row) { data, found = bytes.Clone(r[0]), true }))
	})
	if err == nil && !found {
		err = session.ErrNoBlob
	}
	return data, err
}

func (b blobs) Keys(ctx context.Context, id string) (keys []string, err error) {
	err = b.read(ctx, id, func(ctx context.Context, c *conn) error {
		keys = nil
		return c.commit(ctx, sql(`SELECT key FROM pollux.holds WHERE namespace = $1 AND id = $2 ORDER BY key`, b.namespace, id).
			each(func(r row) { keys = append(keys, string(r[0])) }))
	})
	return keys, err
}

func (b blobs) Release(ctx context.Context, id string) error {
	return b.write(ctx, id, b.release([]string{id})...)
}

// release is two statements, since only one that starts after the rows are locked sees every hold.
func (s *Store) release(ids []string) []statement {
	const theirs = `id = ANY (string_to_array($2, ','))`
	list := strings.Join(ids, ",")
	return []statement{
		sql(`SELECT FROM pollux.blobs WHERE namespace = $1
			AND key IN (SELECT key FROM pollux.holds WHERE namespace = $1 AND `+theirs+`) ORDER BY key FOR UPDATE`, s.namespace, list),
		sql(`WITH dropped AS (DELETE FROM pollux.holds WHERE namespace = $1 AND `+theirs+` RETURNING key)
			DELETE FROM pollux.blobs b WHERE namespace = $1 AND key IN (SELECT key FROM dropped)
				AND NOT EXISTS (SELECT FROM pollux.holds WHERE namespace = $1 AND key = b.key AND NOT `+theirs+`)`, s.namespace, list),
	}
}
