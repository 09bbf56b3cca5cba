package llm

import (
	"errors"
	"strings"
	"time"
)

// Class says what can be done about a failed request.
type Class int

const (
	Fatal     Class = iota // nothing: a wrong model name, a server that is not running
	Auth                   // the credential is missing or refused
	Transient              // try again: overload, a rate limit, a cut or stalled stream
	BadReply               // try again a few times: a malformed reply
	Overflow               // send less
	BadMedia               // the provider blames an image, sound or document
	Invalid                // the provider refuses the request without blaming media
	Empty                  // like BadReply, for a whole reply without an answer or a call, which may mean that the work is done
	BadCall                // like BadReply, for a tool call that the server could not read and does not pass on
	Quota                  // use another model: a daily quota, spent credit, a spending cap
	Filtered               // a content filter refuses something in the request, which may be the model's own words
)

// Error is a failed request. Its message is for the user: it has the
// provider's own words and no secret.
type Error struct {
	Class       Class
	Message     string
	Otherwise   string        // for Filtered, what to check if it is no filter after all
	Status      int           // of HTTP, if there was one
	RetryAfter  time.Duration // the wait that the server asked for
	Limit       int           // for Overflow, the window in tokens if the server stated it
	Unreachable bool          // no connection could be made
	Learned     Learned       // replaces [Request.Learned] unless it is ""
}

func (e *Error) Error() string { return strings.TrimSpace(e.Message + " " + e.Otherwise) }

// ClassOf returns err's class, which is Fatal for errors from elsewhere.
func ClassOf(err error) Class {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Fatal
}
