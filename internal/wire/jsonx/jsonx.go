// Package jsonx holds the JSON options that all of Pollux shares.
package jsonx

import (
	"bytes"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is JSON that is passed on without being decoded.
type Raw = jsontext.Value

// Options returns the shared options, for callers that need an encoder or
// decoder of their own. Command output and JavaScript clients produce invalid
// UTF-8 and lone surrogates, which must not fail a turn, and Gemini CLI drops a
// line that holds a raw U+2028.
var Options = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true),
		jsontext.EscapeForJS(true),
		json.Deterministic(true),
	)
})

// Marshal encodes v on one line.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, Options()) }

// Indent encodes v for people to read.
func Indent(v any) ([]byte, error) { return json.Marshal(v, Options(), jsontext.WithIndent("  ")) }

// Unmarshal decodes data into v, ignoring fields that v does not have.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, Options()) }

// Append encodes v onto the end of dst.
func Append(dst []byte, v any, more ...json.Options) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	if err := json.MarshalWrite(buf, v, append([]json.Options{Options()}, more...)...); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

// AppendString is [Append] for a string, without the cost of reflection.
func AppendString(dst []byte, text string) []byte {
	// The one error is invalid UTF-8, which has been replaced.
	if strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029") {
		dst, _ = Append(dst, text)
	} else {
		dst, _ = jsontext.AppendQuote(dst, text)
	}
	return dst
}
