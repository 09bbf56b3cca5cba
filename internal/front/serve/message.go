package serve

import (
	"maps"

	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

// message is a JSON-RPC message whose parts a bridge passes on without knowing them.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsonx.Raw      `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsonx.Raw      `json:"params,omitzero"`
	Result  jsonx.Raw      `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

func (m *message) line() []byte {
	m.Version = "2.0"
	return append(encode(m), '\n')
}

// encode is for values that were decoded from JSON or are made of strings, which cannot fail.
func encode(v any) jsonx.Raw {
	data, _ := jsonx.Marshal(v)
	return data
}

// object is a JSON object of which a few members are read or changed.
type object map[string]jsonx.Raw

// objectOf is empty for anything but an object. The server reports such faults.
func objectOf(data jsonx.Raw) object {
	var o object
	if jsonx.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) text(name string) (text string) {
	_ = jsonx.Unmarshal(o[name], &text) // what is no string counts as missing
	return text
}

func (o object) with(name string, value any) object {
	changed := maps.Clone(o)
	changed[name] = encode(value)
	return changed
}

func (o object) withMeta(name string, value any) object {
	return o.with("_meta", objectOf(o["_meta"]).with(name, value))
}
