package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pollux/internal/llm"
)

// Block is a piece of a prompt as the user gave it: text or media, which with
// a URI is an embedded resource, or a link.
type Block struct {
	Text  string     `json:"text,omitzero"`
	Media *llm.Media `json:"media,omitzero"`
	URI   string     `json:"uri,omitzero"`
	MIME  string     `json:"mimeType,omitzero"`
	Link  bool       `json:"link,omitzero"`
	Name  string     `json:"name,omitzero"` // of a link
	Blob  bool       `json:"blob,omitzero"` // the media came as a resource, not as an image or sound
	// Piped is how many bytes at the start of Text are data, in which nothing is a command or a mention.
	Piped int `json:"-"`
}

// Shown is a [Block] in a log. Its text or media is not stored twice when a
// part of the message holds it.
type Shown struct {
	Block
	Part *int `json:"part,omitzero"`
}

// NewPrompt returns the record of a prompt. The model also gets context, such
// as attached files, which the user is not shown.
func NewPrompt(blocks []Block, context ...llm.Part) *Record {
	r := NewMessage(TypeUser)
	plain := true
	for _, block := range blocks {
		plain = plain && block.URI == ""
		switch {
		case block.Link:
			r.Content = append(r.Content, llm.Part{Text: fmt.Sprintf("[%s](%s)", block.Name, block.URI)})
		case block.URI != "":
			r.Content = append(r.Content, llm.Part{Text: "\nContent of " + block.URI + ":\n"})
		}
		if block.Text == "" && block.Media == nil {
			if block.URI != "" {
				r.Shown = append(r.Shown, Shown{Block: block})
			}
			continue
		}
		r.Content = append(r.Content, llm.Part{Text: block.Text, Media: block.Media})
		block.Text, block.Media = "", nil
		r.Shown = append(r.Shown, Shown{Block: block, Part: new(len(r.Content) - 1)})
	}
	if plain {
		r.Shown = nil
	}
	r.AddContext(context...)
	return r
}

// AddContext adds parts that the user is not shown to a prompt not yet appended.
func (r *Record) AddContext(parts ...llm.Part) {
	if len(parts) > 0 && len(r.Shown) == 0 {
		for i := range r.Content {
			r.Shown = append(r.Shown, Shown{Part: &i})
		}
	}
	r.Content = append(r.Content, parts...)
}

// Blocks returns a prompt as the user gave it.
func (r *Record) Blocks() []Block {
	blocks := make([]Block, 0, len(r.Content))
	if len(r.Shown) == 0 {
		for _, part := range r.Content {
			blocks = append(blocks, Block{Text: part.Text, Media: part.Media})
		}
	}
	for _, shown := range r.Shown {
		if i := shown.Part; i != nil && *i >= 0 && *i < len(r.Content) {
			shown.Text, shown.Media = r.Content[*i].Text, r.Content[*i].Media
		}
		blocks = append(blocks, shown.Block)
	}
	return blocks
}

// Label is the block's text if it was typed, and otherwise says what was attached.
func (b Block) Label() string {
	switch {
	case b.URI != "":
		return "[" + cmp.Or(b.Name, b.URI) + "]"
	case b.Media != nil:
		return "[" + b.Media.MIME + "]"
	}
	return b.Text
}

// TitleOf returns the title that a first prompt gives its session.
func TitleOf(prompt *Record) string {
	blocks := prompt.Blocks()
	typed := slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return b.URI != "" || strings.TrimSpace(b.Text) == "" })
	if len(typed) > 0 {
		blocks = typed
	}
	var labels []string
	for _, block := range blocks {
		labels = append(labels, block.Label())
	}
	return cmp.Or(CleanTitle(strings.Join(labels, " ")), "Untitled")
}

const titleLength = 100

// CleanTitle returns the start of text as one line that is safe to print.
func CleanTitle(text string) string {
	title := make([]rune, 0, titleLength+1)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		for _, r := range word {
			if title = append(title, r); len(title) > titleLength {
				return string(title[:titleLength-1]) + "…"
			}
		}
	}
	return string(title)
}
