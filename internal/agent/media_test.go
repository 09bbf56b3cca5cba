package agent

import (
	"context"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/tool"
)

func TestMediaOfOneStepShareALimit(t *testing.T) {
	r := newRig(t)
	half := llm.Media{MIME: "application/pdf", Data: strings.Repeat("AAAA", maxStepMedia/2/3)}
	r.addTool("look", tool.Read, func(context.Context) (tool.Result, error) {
		return tool.Result{Output: "A document.", Media: []llm.Media{half}}, nil
	})
	s := r.open()
	r.prompt(s, "Read them.", use("look", "look", "look"), use("look"), say("Done."))
	r.wantCount(r.last(), "A document.", 4)
	r.wantCount(r.last(), "was left out: one step may bring 24 MiB", 1)
}
