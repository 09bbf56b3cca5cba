package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

const (
	textLimit    = 100_000  // bytes of one result for the model
	displayLimit = 8 << 10  // and for the user
	mediaLimit   = 12 << 20 // base64 bytes of one result, well inside a request's 20 MB
)

// clip keeps the head and tail of text that is longer than limit.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit-limit/5], text[len(text)-limit/5:]
	return strings.ToValidUTF8(fmt.Sprintf("%s [... %d bytes left out ...] %s", head, len(text)-limit, tail), "")
}

func callResult(reply *sdk.CallToolResult) tool.Result {
	var blocks []session.Block
	for _, content := range reply.Content {
		blocks = append(blocks, contentBlock(content))
	}
	if reply.StructuredContent != nil && !repeats(blocks, reply.StructuredContent) {
		data, _ := jsonx.Marshal(reply.StructuredContent) // it has just been parsed
		blocks = append(blocks, session.Block{Text: string(data)})
		if isRounded(reply.StructuredContent) {
			blocks = append(blocks, session.Block{Text: "[Numbers above 2^53 in that JSON are rounded; do not use one as an id.]"})
		}
	}
	result := resultOf(blocks)
	result.Failed = reply.IsError
	return result
}

// repeats reports whether text blocks say all that structured content does, as
// the protocol advises. Python's servers wrap what is not an object in "result",
// and give each item of a list a block.
func repeats(blocks []session.Block, structured any) bool {
	values := make([]any, len(blocks))
	for i, block := range blocks {
		if jsonx.Unmarshal([]byte(block.Text), &values[i]) != nil {
			values[i] = block.Text
		}
	}
	said := func(value any) bool {
		text, isText := value.(string)
		return reflect.DeepEqual(values, value) ||
			slices.ContainsFunc(values, func(v any) bool { return reflect.DeepEqual(v, value) }) ||
			isText && slices.ContainsFunc(blocks, func(b session.Block) bool { return b.Text == text })
	}
	if wrapper, ok := structured.(object); ok && len(wrapper) == 1 {
		for _, inner := range wrapper {
			return said(structured) || said(inner)
		}
	}
	return said(structured)
}

// isRounded reports whether the SDK, which reads every number as a float, may have changed one.
func isRounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, isRounded)
	case object:
		return isRounded(slices.Collect(maps.Values(value)))
	}
	return false
}

func resultOf(blocks []session.Block) tool.Result {
	var result tool.Result
	var lines []string
	room := mediaLimit
	for _, block := range blocks {
		switch media := block.Media; {
		case media == nil:
			lines = append(lines, block.Text)
		case len(media.Data) > room:
			lines = append(lines, fmt.Sprintf("[%s left out: a result carries at most %d MiB of media]", media.MIME, mediaLimit>>20))
		default:
			room -= len(media.Data)
			lines = append(lines, "["+media.MIME+" attached]")
			result.Media = append(result.Media, *media)
		}
	}
	text := cmp.Or(strings.Join(lines, "\n"), "[no content]")
	result.Output, result.Display = clip(text, textLimit), clip(text, displayLimit)
	return result
}

func contentBlock(content sdk.Content) session.Block {
	switch c := content.(type) {
	case *sdk.TextContent:
		return session.Block{Text: c.Text}
	case *sdk.ImageContent:
		return dataBlock(c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return dataBlock(c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return session.Block{Text: fmt.Sprintf("Resource %q at %s", cmp.Or(c.Title, c.Name), c.URI)}
	case *sdk.EmbeddedResource:
		return resourceBlock(c.Resource)
	}
	return session.Block{Text: "[content of an unknown kind]"}
}

func resourceBlock(r *sdk.ResourceContents) session.Block {
	switch {
	case r == nil:
		return session.Block{}
	case len(r.Blob) > 0:
		return dataBlock(r.MIMEType, r.Blob)
	}
	return session.Block{Text: r.Text}
}

// dataBlock goes by the bytes rather than their label, because the model APIs
// refuse a whole request over one mislabelled image.
func dataBlock(label string, data []byte) session.Block {
	mime := http.DetectContentType(data)
	switch mime {
	case "image/png", "image/jpeg", "image/webp", "application/pdf", "audio/mpeg", "audio/aiff":
	case "audio/wave":
		mime = "audio/wav"
	default:
		if strings.HasPrefix(mime, "text/") && utf8.Valid(data) {
			return session.Block{Text: string(data)}
		}
		return session.Block{Text: fmt.Sprintf("[%d bytes of %s, which the model cannot read]", len(data), cmp.Or(label, mime))}
	}
	return session.Block{Media: &llm.Media{MIME: mime, Data: base64.StdEncoding.EncodeToString(data)}}
}
