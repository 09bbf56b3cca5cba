package tool

// Sight is what the model was shown of one version of a file. It is stored
// with the message that showed it, and is forgotten when that leaves the history.
type Sight struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}
