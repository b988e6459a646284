package openai

import (
	"cmp"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/hadome/hadome/shared/llm"
)

// reading gathers a reply from one completion, or from the chunks of a stream.
type reading struct {
	text    strings.Builder
	refused bool
	reason  string // empty until the model has finished
	usage   *llm.Usage
	model   string
}

func (r *reading) addChoice(text, refusal, reason string) {
	r.text.WriteString(text)
	r.refused = r.refused || refusal != ""
	r.reason = cmp.Or(reason, r.reason)
}

func (r *reading) addTotals(model string, u sdk.CompletionUsage) {
	r.model = cmp.Or(model, r.model)
	// Some servers send running figures, which are only part of the bill.
	if r.reason != "" && u.PromptTokens > 0 {
		// Some leave reasoning out of the completion tokens, but not out of the total.
		output := max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)
		r.usage = &llm.Usage{Input: int(u.PromptTokens), Output: int(output)}
	}
}

func (r *reading) reply() llm.Reply {
	finish := finishes[r.reason]
	if r.refused {
		finish = llm.Blocked // though its finish reason is "stop"
	}
	return llm.Reply{Text: r.text.String(), Finish: finish, Usage: r.usage, Model: r.model}
}

// finishes leaves every reason that it does not list abnormal.
var finishes = map[string]llm.Finish{
	"stop":           llm.Complete,
	"length":         llm.OutputCap,
	"content_filter": llm.Blocked,
}
