package acp

import (
	"cmp"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

type contentBlock struct {
	Type     string    `json:"type"`
	Text     *string   `json:"text,omitzero"`
	Data     string    `json:"data,omitzero"`
	MIMEType string    `json:"mimeType,omitzero"`
	URI      string    `json:"uri,omitzero"`
	Name     string    `json:"name,omitzero"`
	Resource *resource `json:"resource,omitzero"`
}

type resource struct {
	URI      string  `json:"uri"`
	MIMEType string  `json:"mimeType,omitzero"`
	Text     *string `json:"text,omitzero"`
	Blob     string  `json:"blob,omitzero"`
}

func textBlock(text string) contentBlock { return contentBlock{Type: "text", Text: &text} }

func (b contentBlock) toSession() (session.Block, error) {
	switch r := b.Resource; {
	case b.Type == "text" && b.Text != nil:
		return session.Block{Text: *b.Text}, nil
	case (b.Type == "image" || b.Type == "audio") && b.Data != "" && b.MIMEType != "":
		return session.Block{Media: &llm.Media{MIME: b.MIMEType, Data: b.Data}, URI: b.URI}, nil
	case b.Type == "resource_link" && b.URI != "":
		return session.Block{Link: true, URI: b.URI, Name: cmp.Or(b.Name, b.URI), MIME: b.MIMEType}, nil
	case b.Type == "resource" && r != nil && r.URI != "" && r.Blob != "":
		media := &llm.Media{MIME: cmp.Or(r.MIMEType, "application/octet-stream"), Data: r.Blob}
		return session.Block{Media: media, Blob: true, URI: r.URI, MIME: r.MIMEType}, nil
	case b.Type == "resource" && r != nil && r.URI != "" && r.Text != nil:
		return session.Block{Text: *r.Text, URI: r.URI, MIME: r.MIMEType}, nil
	}
	return session.Block{}, invalid("a prompt block of type %q is unknown, or lacks a field that its type needs", b.Type)
}

// blockContent returns a block as the client sent it.
func blockContent(b session.Block) contentBlock {
	switch {
	case b.Link:
		return contentBlock{Type: "resource_link", URI: b.URI, Name: b.Name, MIMEType: b.MIME}
	case b.Media == nil && b.URI == "":
		return textBlock(b.Text)
	case b.Media == nil:
		return contentBlock{Type: "resource", Resource: &resource{URI: b.URI, MIMEType: b.MIME, Text: &b.Text}}
	case b.Blob:
		return contentBlock{Type: "resource", Resource: &resource{URI: b.URI, MIMEType: b.MIME, Blob: b.Media.Data}}
	case strings.HasPrefix(b.Media.MIME, "audio/"):
		return contentBlock{Type: "audio", Data: b.Media.Data, MIMEType: b.Media.MIME}
	}
	return contentBlock{Type: "image", Data: b.Media.Data, MIMEType: b.Media.MIME, URI: b.URI}
}
