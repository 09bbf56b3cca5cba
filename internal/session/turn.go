package session

import "slices"

// Turn is what a log says of its latest turn: enough for another process to finish it.
type Turn struct {
	// Open says that it has begun and not ended. Unless a writer holds the session, it was interrupted.
	Open bool `json:"-"`
	// Input is what began it, until that has become a prompt or made a call.
	Input *Accepted `json:"-"`
	// Prompt is the prompt that began it, if it has come that far.
	Prompt *Record `json:"-"`
	// Mode is the mode that it began in, unless one has been stored since.
	Mode string `json:"mode,omitzero"`
	// Asked is the question that it waits on.
	Asked *Asked `json:"asked,omitzero"`
	// Running holds the ids of the latest message's calls that may have changed something.
	Running []string `json:"running,omitempty"`
	// Steering is what was said during a turn and has not reached the model yet.
	Steering []*Accepted `json:"steering,omitempty"`
}

func (t *Turn) add(r *Record) {
	switch note := r.Note; {
	case r.Begins:
		*t = Turn{Open: true, Prompt: r, Mode: r.Mode, Steering: t.Steering}
	case r.Steers:
		t.delivered(r.ID)
	case r.Result() != nil:
	case r.Type == TypeModel || r.Type == TypeAside:
		t.Input, t.Running = nil, nil
	case r.IsPrompt(): // from Gemini CLI
		*t = Turn{Steering: t.Steering}
	case note == nil:
	case note.Accepted != nil && note.Accepted.Steers:
		t.Steering = append(slices.Clip(t.Steering), note.Accepted)
	case note.Accepted != nil:
		*t = Turn{Open: true, Input: note.Accepted, Mode: note.Accepted.Mode, Steering: t.Steering}
	case note.Command != nil:
		if t.Input != nil && t.Input.ID == note.Command.ID {
			t.Input = nil
		}
		t.delivered(note.Command.ID)
	case note.Asked != nil:
		if t.Asked = note.Asked; t.Asked.CallID == "" {
			t.Asked = nil
		}
	case note.Mode != "":
		t.Mode = ""
	case note.Running != "":
		t.Running = append(slices.Clip(t.Running), note.Running)
	case note.Ended != nil:
		*t = Turn{Steering: t.Steering}
	}
}

func (t *Turn) delivered(id string) {
	if len(t.Steering) > 0 {
		t.Steering = slices.DeleteFunc(slices.Clone(t.Steering), func(a *Accepted) bool { return a.ID == id })
	}
}
