package session

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/wire/jsonx"
)

// exactBytes holds those strings of a line that are not UTF-8, by their place in
// it. JSON cannot, so in that place other readers find U+FFFD for each bad byte.
type exactBytes struct {
	Strings map[jsontext.Pointer][]byte `json:"$bytes,omitempty"`
}

// appendLine encodes a header or a record, and a newline, onto the end of dst.
func appendLine(dst []byte, v any) ([]byte, error) {
	if line, err := jsonx.Append(dst, v, jsontext.AllowInvalidUTF8(false)); err == nil {
		return append(line, '\n'), nil
	}
	exact := exactBytes{Strings: map[jsontext.Pointer][]byte{}}
	line, err := jsonx.Append(dst, v, json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, text string) error {
		if utf8.ValidString(text) {
			return errors.ErrUnsupported // the usual way
		}
		err := enc.WriteToken(jsontext.String(text))
		exact.Strings[enc.StackPointer()] = []byte(text)
		return err
	})))
	if err == nil && len(exact.Strings) > 0 {
		// The two objects become one.
		end := len(line) - 1
		line, err = jsonx.Append(line[:end], exact)
		line[end] = ','
	}
	return append(line, '\n'), err
}

// decodeLine is the reverse of [appendLine].
func decodeLine(line []byte, v any) error {
	var exact *exactBytes
	if bytes.Contains(line, []byte(`$bytes":`)) {
		exact = new(exactBytes)
	}
	if exact == nil || jsonx.Unmarshal(line, exact) != nil {
		return jsonx.Unmarshal(line, v)
	}
	return json.Unmarshal(line, v, jsonx.Options(), json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, text *string) error {
		if dec.PeekKind() != '"' {
			return errors.ErrUnsupported
		}
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		*text = token.String()
		// If someone has edited the text, their version counts.
		if original := string(exact.Strings[dec.StackPointer()]); string([]rune(original)) == *text {
			*text = original
		}
		return nil
	})))
}
