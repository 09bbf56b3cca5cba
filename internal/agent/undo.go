package agent

import (
	"context"

	"pollux/internal/session"
)

// undoState is what a session keeps between turns in order to undo them.
type undoState struct{}

// undoTurn is what a turn keeps.
type undoTurn struct{}

// beforeChanges runs when a turn has the session, before its input is saved.
func (t *Turn) beforeChanges(context.Context) error { return nil }

// beforeChange records how to undo a call of the turn or of a subagent. The caller syncs.
func (t *Turn) beforeChange(_ context.Context, j *job) error {
	for _, change := range j.action.Changes {
		before := session.FileState{Data: change.Before, Exists: !change.Created}
		if err := t.append(t.newEdit(change.Path, before, session.FileState{Data: change.After, Exists: true})); err != nil {
			return err
		}
	}
	return nil
}

// afterChange runs when such a call has returned, however it went. ctx may have ended.
func (t *Turn) afterChange(context.Context, *job) error { return nil }

// afterChanges runs when the turn's work is over, however it went, before the last sync. ctx may have ended.
func (t *Turn) afterChanges(context.Context) error { return nil }
